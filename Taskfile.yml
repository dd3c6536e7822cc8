version: "3"

tasks:
  default:
    cmd: "{{.TASK_EXE}} --list"
    silent: true

  build:
    desc: Build bin/lo
    cmd: go build -o bin/lo ./cmd/lo

  example:
    desc: Run examples/shop, on your Docker or else in the lab
    interactive: true
    cmd: scripts/example {{.CLI_ARGS}}

  unit:
    desc: Run the tests that need no Docker
    cmd: scripts/test unit

  test:
    desc: Run the unit tests, then the main job in the lab
    cmd: scripts/test

  e2e:
    desc: Run every end-to-end test in the lab; go test flags follow --
    cmd: scripts/test e2e {{.CLI_ARGS}}

  lint:
    desc: Compile, vet and lint all code
    cmd: scripts/lint {{.CLI_ARGS}}

  generate:
    desc: Rewrite the page of keys and the golden screens
    cmd: go test ./tui -update

  picture:
    desc: Photograph the real dashboard for the README
    cmd: LO_PICTURES={{.ROOT_DIR}}/docs/pictures scripts/test e2e -run '^TestPictures$'
