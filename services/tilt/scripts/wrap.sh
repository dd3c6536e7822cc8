# Usage: wrap SUPERVISOR PATH
# Runs on the host, as Tilt's custom build. It makes $EXPECTED_REF from $TILT_IMAGE_0, with
# the script SUPERVISOR at PATH and in front of the entrypoint. Only the built image
# knows that, because it may be inherited. A new ENTRYPOINT clears CMD, so it is repeated.
set -eu
context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT
printf '%s' "$1" >"$context/supervise"
chmod 644 "$context/supervise"
inspect() { docker image inspect --format "$1" "$TILT_IMAGE_0"; }
{
	echo "FROM $TILT_IMAGE_0"
	echo "COPY supervise $2"
	inspect 'ENTRYPOINT ["sh","'"$2"'"{{range .Config.Entrypoint}},{{json .}}{{end}}]'
	inspect '{{with .Config.Cmd}}CMD {{json .}}{{end}}'
} >"$context/Dockerfile"
docker build --quiet --platform "$(inspect '{{.Os}}/{{.Architecture}}')" --tag "$EXPECTED_REF" "$context"
