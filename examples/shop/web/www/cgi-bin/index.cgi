#!/bin/sh
# The shop's front page. Change it and save: the running container has it in a moment.
ask() { timeout 2 wget -q -O - "http://api/$1" 2>/dev/null; }

printf 'Content-Type: text/plain; charset=utf-8\r\n\r\n'
echo "Welcome to the shop"
echo
if products=$(ask products.txt); then
  echo "$products" | sed 's/^/  - /'
  echo
  visitor=$(ask cgi-bin/visits)
  echo "You are visitor $visitor."
  echo "INFO  served the front page  visitor=$visitor" >&2
else
  echo "The api does not answer."
  echo "WARN  the api does not answer" >&2
fi
