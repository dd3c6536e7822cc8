#!/bin/sh
# kind cannot be told a node's address or labels. This script is the `docker` that it
# finds first, and adds them to `docker run`. All values come from the environment.
PATH=$LO_PATH
[ "$1" = run ] && [ "$2" = --name ] || exec "$LO_DOCKER" "$@"
name=$3
shift 3

address=
for pin in $LO_ADDRESSES; do
  case $pin in "$name="*) address=${pin#*=} ;; esac
done
[ -n "$address" ] || { echo "lo has no address for the node $name" >&2 && exit 1; }

# Copy the arguments, with kind's anonymous volume in a form that takes labels.
left=$#
while [ "$left" -gt 0 ]; do
  if [ "$left" -gt 1 ] && [ "$1" = --volume ] && [ "$2" = /var ]; then
    set -- "$@" --mount "$LO_VAR_VOLUME"
    shift 2
    left=$((left - 2))
  else
    set -- "$@" "$1"
    shift
    left=$((left - 1))
  fi
done

# A node finds its address by looking up its own name, which with a second network has two answers.
exec "$LO_DOCKER" run --name "$name" --ip "$address" --add-host "$name:$address" \
  --label "$LO_LABEL_CLUSTER" --label "$LO_LABEL_ROOT" --label "$LO_LABEL_DOMAIN" \
  --label "$LO_LABEL_SHAPE" --label "$LO_LABEL_CREATION" "$@"
