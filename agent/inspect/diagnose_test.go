package inspect

import (
	"strings"
	"testing"
)

func TestDiagnose(t *testing.T) {
	const looping = `state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, startedAt: "2026-01-01T00:00:10Z"}}`
	eventAt := func(second, reason, message string) string {
		return `{involvedObject: {uid: p, fieldPath: "spec.containers{main}"}, lastTimestamp: "2026-01-01T00:00:` + second + `Z", reason: ` + reason + `, message: '` + message + `'}`
	}
	unhealthy := eventAt("01", "Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 500")
	const killed = "Container main failed liveness probe, will be restarted"
	for _, test := range []struct {
		want, status string
		events       []string
	}{
		{"", "state: {waiting: {reason: ContainerCreating}}", nil},
		{"exit 1: no DB_URL", looping, nil},
		{"exit 137 (killed; memory limit 64Mi): no DB_URL", "state: {terminated: {exitCode: 137}}", nil},
		{"exit 1: from the run before", "state: {running: {}}, lastState: {terminated: {exitCode: 1}}", nil},
		{"liveness probe failed: HTTP 500", looping, []string{unhealthy, eventAt("11", "Killing", killed)}},
		{"exit 1: no DB_URL", looping, []string{unhealthy, eventAt("02", "Killing", killed)}},
		{"readiness probe has not passed", "state: {running: {}}, lastState: {terminated: {exitCode: 255, reason: Unknown}}", nil},
		{"readiness probe failed: context deadline exceeded", "state: {running: {}}",
			[]string{eventAt("01", "Unhealthy", `Readiness probe failed: Get "http://10.0.0.1/": context deadline exceeded`)}},
		{"cannot pull app: not found", `state: {waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "app"'}}`,
			[]string{eventAt("01", "Failed", `Failed to pull image "app": rpc error: code = NotFound desc = failed to pull and unpack image "r/app:1": failed to resolve reference "r/app:1": r/app:1: not found`)}},
		{"cannot pull app: 401 Unauthorized", `state: {waiting: {reason: ErrImagePull, message: 'unexpected status from HEAD request to https://r/v2/app: 401 Unauthorized'}}`, nil},
		{"Secret keys does not exist", `state: {waiting: {reason: CreateContainerConfigError, message: 'secret "keys" not found'}}`, nil},
	} {
		f := newFakeCluster(t)
		f.set(kindPod, podWith("p", "", test.status))
		f.set("Event", test.events...)
		f.setLog("p", logAt(1, "starting"), logAt(2, "\x1b[31mno DB_URL\x1b[m"), logAt(3, ""))
		f.setLog("p/previous", logAt(1, "from the run before"))
		cause, err := Diagnose(t.Context(), f.client, "shop", "p")
		must(t, err)
		expect(t, cause, test.want)
	}
}

func TestLastWordsSkipAStackTrace(t *testing.T) {
	for want, output := range map[string]string{
		"bye":                    "error: harmless\nbye\n",
		"panic: no DB_URL":       "up\npanic: no DB_URL\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:4 +0x25\nexit status 2",
		"Error: no DB_URL":       "throw x\n^\n\nError: no DB_URL\n    at main (a.js:1:1) {\n  code: 1\n}\n\nNode.js v22.1.0",
		"KeyError: 'DB_URL'":     "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'DB_URL'",
		"  nothing but indented": "  nothing but indented",
		"":                       "\n",
	} {
		expect(t, lastWords(strings.Split(output, "\n")), want)
	}
}
