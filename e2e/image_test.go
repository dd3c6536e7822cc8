//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/project"
)

const (
	// openHost is the upstream itself, and gateHost the same behind a password.
	openHost     = "localhost:5060"
	gateHost     = "localhost:5071"
	gatePassword = "correct-horse"
	// mirroredHost is the upstream again, on the engine's side of slot 71.
	mirroredHost = "10.125.71.1:5072"
	cachedImage  = "lok8s.cache/far/away:1"
)

// relay passes requests on to the upstream, and counts them.
type relay struct {
	*httptest.Server
	requests atomic.Int64
}

func serveRelay(t *testing.T, address, password string) *relay {
	r := &relay{}
	upstream := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: openHost})
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if _, given, _ := request.BasicAuth(); password != "" && given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		upstream.ServeHTTP(w, request)
	}))
	check(t, r.Listener.Close())
	var err error
	r.Listener, err = net.Listen("tcp", address)
	check(t, err)
	r.Start()
	t.Cleanup(r.Close)
	return r
}

func TestImageCache(t *testing.T) {
	c := newUser(t).cluster("pulling", "c71", 71, `  registries:
    mirrors: [{name: own, url: "http://`+mirroredHost+`"}]
`)
	c.write("services.yaml", `registry: {endpoint: "`+gateHost+`", branch: far, tag: "1", parallel: 2}
defaults: {build: false}
services:
  away: {}
  missing: {enabled: false}
`)
	restoreTrustStores(t)
	c.must(c.lo("trust"))
	c.must(c.lo("provision"))
	hosting := c.must(c.kubectl("get", "configmap", "-n", "kube-public", "local-registry-hosting", "-o", "yaml"))
	check(t, contains(hosting, `host: "10.125.71.101"`))

	c.serveUpstream("c71")
	// First, because a mirror is asked only for what the node lacks.
	mirrorIsBrowsedInSilence(c)
	gate := serveRelay(t, gateHost, gatePassword)
	tagsBefore := c.engineTags()
	pullNeedsALogin(c)
	c.runPod("first", cachedImage)
	check(t, contains(c.must(c.lo("image", "list")), cachedImage))
	check(t, same("the engine's tags", tagsBefore, c.engineTags()))

	asked := gate.requests.Load()
	check(t, contains(c.must(c.lo("image", "cache", "--all")), "the cache has "+cachedImage))
	check(t, same("requests to the upstream", fmt.Sprint(asked), fmt.Sprint(gate.requests.Load())))

	forcePicksUpAMovedTag(c)
	cleanFreesTheSpace(c)

	gate.Close()
	c.pullFails(gateHost+" is unreachable", "away", "--force")
	check(t, contains(c.must(c.lo("image", "list")), cachedImage))
	onlyAnUnusedTagIsDeleted(c)

	c.must(c.docker("rm", "-fv", "upstream"))
	c.must(c.lo("down", "--yes"))
	c.must(c.lo("image", "clean"))
	if volumes := c.must(c.docker("volume", "ls", "-q")); strings.Contains(volumes, "c71-registry-cache") || !strings.Contains(volumes, "c71-registry-build") {
		t.Errorf("cleaning a cluster that is down left:\n%s", volumes)
	}
}

// engineTags lists the engine's images that have to do with this test, dangling ones included.
func (c *checkout) engineTags() string {
	lines := strings.Split(c.must(c.docker("images", "--format", "{{.Repository}}:{{.Tag}} {{.ID}}")), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, "far/") && !strings.Contains(line, "<none>") })
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (c *checkout) pullFails(cause string, args ...string) {
	c.t.Helper()
	failed := c.lo(append([]string{"image", "cache"}, args...)...)
	if firstLine, _, _ := strings.Cut(failed.stderr, "\n"); failed.code != 1 || !strings.Contains(firstLine, cause) || strings.Contains(failed.String(), gatePassword) {
		c.t.Fatalf("want %q, got %s", cause, failed)
	}
}

func pullNeedsALogin(c *checkout) {
	c.pullFails("run docker login "+gateHost, "away")
	login := c.command(c.home, "docker", "login", "--username", "ada", "--password-stdin", gateHost)
	login.Stdin = strings.NewReader(gatePassword)
	check(c.t, login.Run())
	c.pullFails("no such tag", "missing")
	check(c.t, contains(c.must(c.lo("image", "cache", "away")), "pulled "+gateHost+"/far/away:1"))
}

func mirrorIsBrowsedInSilence(c *checkout) {
	mirrored := serveRelay(c.t, mirroredHost, "")
	c.must(c.docker("exec", "c71-control-plane", "crictl", "pull", mirroredHost+"/far/away:1"))
	asked := mirrored.requests.Load()

	domain := project.Domain{Project: project.At(c.root, c.env), Name: "71.lok8s.dev"}
	desired, findings := spec.Load(domain, nil)
	check(c.t, findings.Err())
	cluster := provision.Open(domain, c.env)
	defer cluster.Close()
	held, err := cluster.Repositories(c.t.Context(), desired, "own")
	check(c.t, err)
	if len(held) != 1 || held[0].Name != "far/away" || len(held[0].Tags) != 1 || held[0].Tags[0].SizeBytes < 100_000 {
		c.t.Errorf("the mirror holds %+v", held)
	}
	check(c.t, contains(fmt.Sprint(cluster.DeleteTag(c.t.Context(), desired, "own", "far/away", "1")), "is a mirror"))
	check(c.t, same("requests to the upstream", fmt.Sprint(asked), fmt.Sprint(mirrored.requests.Load())))
}

func forcePicksUpAMovedTag(c *checkout) {
	const theirs = gateHost + "/far/away:1"
	c.write("moved/Dockerfile", "FROM busybox\nCOPY Dockerfile /moved\n")
	c.must(c.docker("build", "-t", openHost+"/far/away:1", filepath.Join(c.root, "moved")))
	c.must(c.docker("push", openHost+"/far/away:1"))
	c.must(c.docker("rmi", openHost+"/far/away:1"))
	// The user has an image of their own under the remote name.
	c.must(c.docker("tag", "busybox", theirs))
	defer c.docker("rmi", theirs)
	before := c.engineTags()

	c.must(c.lo("image", "cache", "away", "--force"))
	check(c.t, same("the engine's tags", before, c.engineTags()))
	c.must(c.kubectl("run", "second", "--image", cachedImage, "--image-pull-policy", "IfNotPresent", "--", "sleep", "3600"))
	c.must(c.kubectl("wait", "--for", "condition=Ready", "--timeout", "3m", "pod/second"))
	c.must(c.kubectl("exec", "second", "--", "test", "-f", "/moved"))
	c.must(c.kubectl("exec", "first", "--", "test", "-f", "/from-upstream"))
}

func cleanFreesTheSpace(c *checkout) {
	c.must(c.lo("image", "clean", "--yes"))
	check(c.t, same("files in the cache", "", c.must(c.docker("exec", "c71-registry-cache", "find", "/var/lib/registry", "-type", "f"))))
	check(c.t, contains(c.must(c.lo("image", "list")), "no images"))
	check(c.t, contains(c.must(c.lo("image", "cache", "--all")), "pulled"))
	c.must(c.docker("exec", "c71-control-plane", "crictl", "pull", cachedImage))
}

func onlyAnUnusedTagIsDeleted(c *checkout) {
	t := c.t
	c.push("10.125.71.101/tool:keep")
	c.push("10.125.71.101/tool:drop")
	check(t, c.lo("registry", "delete", "build/tool:drop").err())
	check(t, contains(c.lo("registry", "delete", "build/tool:drop").stderr, "has no tool:drop"))
	check(t, contains(c.lo("registry", "delete", "cache/far/away:1").stderr, "is in use"))
	listed := c.lo("registry", "list").String()
	for _, tag := range []string{"build/tool:keep", "cache/far/away:1", "own/far/away:1"} {
		check(t, contains(listed, tag))
	}
	if strings.Contains(listed, "tool:drop") || !regexp.MustCompile(`(?m)^cache/far/away:1 .* yes$`).MatchString(listed) {
		t.Errorf("the registries hold:\n%s", listed)
	}
}
