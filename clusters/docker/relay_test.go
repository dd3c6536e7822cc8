package docker

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/distribution/reference"
)

func TestAFailedPullNamesItsCause(t *testing.T) {
	named, err := reference.ParseDockerRef("reg.test/denied/timeout:v1")
	if err != nil {
		t.Fatal(err)
	}
	const login, url = "not logged in, or no access: run docker login reg.test", "https://reg.test/v2/denied/timeout/manifests/v1"
	for said, want := range map[string]string{
		`Head "` + url + `": no basic auth credentials`:                                           login,
		"pull access denied for reg.test/denied/timeout, repository does not exist":               login,
		"unexpected status from HEAD request to " + url + ": 403 Forbidden":                       login,
		"manifest for reg.test/denied/timeout:v1 not found: manifest unknown":                     "no such tag",
		`failed to resolve reference "reg.test/denied/timeout:v1": not found`:                     "no such tag",
		"no matching manifest for linux/arm64 in the manifest list entries":                       "it is not built for this machine's platform",
		`Get "https://reg.test/v2/?token=hunter2": dial tcp: lookup reg.test: no such host`:       "reg.test is unreachable",
		"proxyconnect tcp: http://ada:hunter2@proxy.test refused":                                 "reg.test is unreachable",
		`Get "https://reg.test/v2/": x509: certificate signed by unknown authority`:               "Docker does not trust reg.test",
		`error getting credentials - err: exec: "docker-credential-x": executable file not found`: "Docker's credential helper failed for reg.test",
		"Error response from daemon: write /var/lib/docker/tmp/layer:\nno space left on device\n": "write /var/lib/docker/tmp/layer: no space left on device",
	} {
		got := explainPull(named.(reference.NamedTagged), said)
		if got.Message != "cannot pull reg.test/denied/timeout:v1: "+want || strings.Contains(got.String(), "hunter2") {
			t.Errorf("%s\ngave %s", said, got)
		}
	}
}

func TestLayersAreCounted(t *testing.T) {
	var got []string
	countLayers(strings.NewReader("v1: Pulling from api\na: Already exists\nb: Pulling fs layer\nb: Download complete\nb: Pull complete\n"),
		func(done, all int) { got = append(got, fmt.Sprint(done, "/", all)) })
	if want := []string{"1/1", "1/2", "2/2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
