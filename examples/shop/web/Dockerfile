FROM busybox
COPY www /www
# As process 1, httpd would ignore the signal that stops a pod; the shell passes it on.
CMD ["sh", "-c", "trap exit TERM; httpd -f -p 8080 -h /www & wait"]
