package tilt

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// planWith puts text wherever a user can.
func planWith(text string) (deploy.Plan, Options) {
	plan := deploy.Plan{
		Resources: []deploy.Resource{{
			Name: text, Workload: deployment("api", "image: api"), Links: []services.Link{{URL: text, Name: text}}, Labels: []string{text},
		}},
		Builds: []deploy.Build{{Image: text, Service: text, Build: services.Build{
			Context: text, Dockerfile: text, Args: []string{text},
			Options: []services.Option{
				{Name: "target", Value: services.Text(text)}, {Name: "only", Value: services.TextList{text}}, {Name: "-" + text, Value: services.Flag(true)},
			},
			LiveUpdate: services.LiveUpdate{
				FallBackOn: []string{text}, Sync: []services.Sync{{Local: text, Remote: text}}, Run: []services.Run{{Command: text, Triggers: []string{text}}},
			},
		}}},
	}
	options := []services.Option{{Name: "ignore", Value: services.Text(text)}, {Name: "serve_cmd", Value: services.Text(text)}}
	plan.Hooks = []deploy.Hook{
		{Service: text, Hook: services.Hook{Name: text, Command: text, Deps: []string{text}, Env: map[string]string{"A": text}, Options: options}},
		{Service: text, Hook: services.Hook{Name: "do", Action: services.Apply, Targets: map[string]string{text: text}}},
	}
	restarted := plan.Builds[0]
	restarted.LiveUpdate.Restart = true
	plan.Builds = append(plan.Builds, restarted)
	return plan, Options{Dir: text, ImageLabels: map[string]string{text: text}}
}

var (
	token  = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|#.*`)
	layout = regexp.MustCompile(`,\s*([)\]}])|\s+`)
)

// skeleton splits a Tiltfile into its code and the values of its string literals.
func skeleton(tiltfile string) (code string, literals []string) {
	code = token.ReplaceAllStringFunc(tiltfile, func(found string) string {
		value, err := strconv.Unquote(found)
		if err != nil {
			return found
		}
		literals = append(literals, value)
		return "S"
	})
	return layout.ReplaceAllString(code, "$1"), literals
}

func TestUserTextNeverBecomesCode(t *testing.T) {
	must(t, flag.Set("rapid.seed", "1"))
	const plain = "/plain"
	wantCode, wantLiterals := skeleton(Generate(planWith(plain)).Tiltfile)
	rapid.Check(t, func(t *rapid.T) {
		text := "/" + rapid.StringOf(rapid.OneOf(rapid.RuneFrom([]rune("\"'\\\n\r#${}()% \x00")), rapid.Rune())).Draw(t, "text")
		code, literals := skeleton(Generate(planWith(text)).Tiltfile)
		if code != wantCode {
			t.Fatalf("the code changed:\n%s", code)
		}
		for i, literal := range wantLiterals {
			if literal == plain && literals[i] != text {
				t.Fatalf("literal %d is %q", i, literals[i])
			}
		}
	})
}

func shop(names ...string) (plan deploy.Plan) {
	for _, name := range names {
		plan.Resources = append(plan.Resources, deploy.Resource{
			Name: name, Workload: deployment(name, "image: "+name), Objects: []*unstructured.Unstructured{service(name)},
		})
		plan.Builds = append(plan.Builds, deploy.Build{Image: name, Build: services.Build{Context: "/shop", Dockerfile: "/shop/" + name}})
	}
	return plan
}

func TestOneServiceDoesNotChangeAnother(t *testing.T) {
	opts := Options{Dir: "/state", ImageLabels: map[string]string{"a": "1", "b": "2"}}
	alone, together := Generate(shop("api"), opts), Generate(shop("web", "api"), opts)
	for line := range strings.Lines(alone.Tiltfile) {
		if !strings.Contains(together.Tiltfile, line) && !strings.Contains(line, alone.Hash) {
			t.Errorf("this line changed: %s", line)
		}
	}
	if again := Generate(shop("api"), opts); again.Tiltfile != alone.Tiltfile || alone.Hash == together.Hash {
		t.Error("the output does not follow from the input")
	}
}

func TestOnlyUnsyncedManifestsInAContextGoUnwatched(t *testing.T) {
	plan := shop("api")
	plan.Builds[0].LiveUpdate.Sync = []services.Sync{{Local: "/shop/src", Remote: "/src"}}
	got := newGenerator(plan, Options{Manifests: []string{"/shop/[a].yaml", "/shop/src/b.yaml", "/shop-2/c.yaml"}}).unwatched()
	if want := []string{"/shop/**/lok8s.yaml", `/shop/\[a\].yaml`}; !slices.Equal(got, want) {
		t.Errorf("unwatched = %q, want %q", got, want)
	}
}

func TestWrite(t *testing.T) {
	dir := t.TempDir()
	for _, step := range []struct {
		service          string
		changed          bool
		manifests, units string
	}{
		{"a", true, "a", ""},
		{"a", false, "a", ""},
		{"b", true, "ab", "aa"},
		{"b", false, "ab", "aa"},
		{"c", true, "bc", "aabb"},
		{"a", true, "ac", "bbcc"},
	} {
		changed, err := Generate(shop(step.service), Options{Dir: dir}).Write(dir)
		must(t, err)
		paths, _ := filepath.Glob(filepath.Join(dir, manifestDir, "*"))
		stored, err := readIndex(dir)
		must(t, err)
		var manifests, retired string
		for _, path := range paths {
			manifests += filepath.Base(path)[:1]
		}
		for _, u := range stored.Retired {
			retired += u.Resource
		}
		if changed != step.changed || manifests != step.manifests || retired != step.units {
			t.Errorf("%+v: changed %t, manifests %q, retired %q", step, changed, manifests, retired)
		}
		for _, path := range append(paths, filepath.Join(dir, tiltfileName)) {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("%s is not private", path)
			}
		}
	}
}
