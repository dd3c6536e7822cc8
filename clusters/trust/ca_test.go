package trust

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newEnv(t *testing.T) proc.Env {
	home := filepath.Join(t.TempDir(), "it's [my] home")
	return proc.Env{"HOME": home, "CAROOT": filepath.Join(home, "ca"), "PATH": os.Getenv("PATH")}
}

func newCA(t *testing.T, env proc.Env) *CA {
	t.Helper()
	ca, err := EnsureCA(t.Context(), env)
	check(t, err)
	return ca
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func put(t *testing.T, path string, data []byte, mode fs.FileMode) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.RemoveAll(path))
	check(t, os.WriteFile(path, data, mode))
}

// verify checks a certificate as a TLS client that trusts only ca would.
func verify(t *testing.T, ca *CA, certPEM []byte, name string) {
	t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca.CertPEM())
	cert, err := decodeCert(certPEM)
	check(t, err)
	_, err = cert.Verify(x509.VerifyOptions{Roots: roots, DNSName: name})
	check(t, err)
}

func TestRoot(t *testing.T) {
	for _, c := range []struct {
		goos string
		env  proc.Env
		want string
	}{
		{"linux", proc.Env{"CAROOT": "/ca", "XDG_DATA_HOME": "/data"}, "/ca"},
		{"darwin", proc.Env{"XDG_DATA_HOME": "/data"}, "/data/mkcert"},
		{"linux", proc.Env{"HOME": "/h"}, "/h/.local/share/mkcert"},
		{"darwin", proc.Env{"HOME": "/h"}, "/h/Library/Application Support/mkcert"},
	} {
		if got := rootOn(c.goos, c.env); got != c.want {
			t.Errorf("%s %v: got %s, want %s", c.goos, c.env, got, c.want)
		}
	}
	if _, err := EnsureCA(t.Context(), proc.Env{"CAROOT": "ca"}); err == nil || exists("ca") {
		t.Errorf("a relative CAROOT gave %v", err)
	}
}

func TestLoadingCreatesNothing(t *testing.T) {
	env := newEnv(t)
	if _, err := LoadCA(env); !errors.Is(err, ErrNoCA) || exists(Root(env)) {
		t.Fatalf("got %v; directory made: %t", err, exists(Root(env)))
	}
}

func TestRacingCallersGetOneCA(t *testing.T) {
	env := newEnv(t)
	prints := make([]string, 8)
	var group sync.WaitGroup
	for i := range prints {
		group.Go(func() {
			if ca, err := EnsureCA(t.Context(), env); err != nil {
				t.Error(err)
			} else {
				prints[i] = ca.Fingerprint()
			}
		})
	}
	group.Wait()
	if distinct := slices.Compact(prints); len(distinct) != 1 {
		t.Fatalf("got %d CAs", len(distinct))
	}
	info, err := os.Stat(filepath.Join(Root(env), keyFile))
	check(t, err)
	if info.Mode().Perm() != 0o400 {
		t.Errorf("the key's mode is %s", info.Mode())
	}
}

func TestInterruptedCreationIsFinished(t *testing.T) {
	env := newEnv(t)
	_, keyPEM, err := newKey()
	check(t, err)
	put(t, filepath.Join(Root(env), keyFile), keyPEM, 0o400)
	newCA(t, env)
	if !bytes.Equal(read(t, filepath.Join(Root(env), keyFile)), keyPEM) {
		t.Fatal("the key was replaced")
	}
}

func TestBrokenCAIsExplainedAndLeftAlone(t *testing.T) {
	_, otherKey, err := newKey()
	check(t, err)
	remake := func(t *testing.T, cert string, years int) {
		check(t, os.Remove(cert))
		check(t, createCA(filepath.Dir(cert), time.Now().AddDate(years, 0, 0)))
	}
	for want, damage := range map[string]func(t *testing.T, cert, key string){
		"key is missing":         func(t *testing.T, _, key string) { check(t, os.Remove(key)) },
		"key is damaged":         func(t *testing.T, _, key string) { put(t, key, []byte("junk"), 0o600) },
		"does not belong":        func(t *testing.T, _, key string) { put(t, key, otherKey, 0o600) },
		"certificate is damaged": func(t *testing.T, cert, _ string) { put(t, cert, nil, 0o644) },
		"expired on":             func(t *testing.T, cert, _ string) { remake(t, cert, -caYears-1) },
		"not valid before":       func(t *testing.T, cert, _ string) { remake(t, cert, 1) },
		"cannot read the CA's key": func(t *testing.T, _, key string) {
			check(t, errors.Join(os.Remove(key), os.Mkdir(key, 0o700)))
		},
	} {
		t.Run(want, func(t *testing.T) {
			env := newEnv(t)
			cert := newCA(t, env).Path()
			damage(t, cert, filepath.Join(Root(env), keyFile))
			before := read(t, cert)
			_, err := EnsureCA(t.Context(), env)
			problem, _ := errors.AsType[finding.Finding](err)
			if !strings.Contains(problem.Message, want) || problem.Hint == "" || problem.File == "" {
				t.Errorf("got %v", err)
			}
			if !bytes.Equal(read(t, cert), before) {
				t.Error("the certificate was replaced")
			}
		})
	}
}

func TestCAFileMayBeUntidy(t *testing.T) {
	env := newEnv(t)
	ca := newCA(t, env)
	untidy := slices.Concat([]byte("\ufeff"), ca.CertPEM(), read(t, filepath.Join(Root(env), keyFile)))
	put(t, ca.Path(), bytes.ReplaceAll(bytes.TrimSpace(untidy), []byte("\n"), []byte("\r\n")), 0o600)
	if got := newCA(t, env).CertPEM(); !bytes.Equal(got, ca.CertPEM()) {
		t.Fatalf("got %s", got)
	}
}

func TestLeafIsIssuedOnlyWhenNeeded(t *testing.T) {
	ca, dir, now := newCA(t, newEnv(t)), t.TempDir(), time.Now()
	var last Leaf
	ensure := func(why string, want bool, names ...string) {
		t.Helper()
		leaf, issued, err := ca.ensureLeaf(dir, names, now)
		check(t, err)
		stored, err := ReadLeaf(dir)
		check(t, err)
		if issued != want || (leaf.Fingerprint != last.Fingerprint) != want || stored.Fingerprint != leaf.Fingerprint {
			t.Fatalf("%s: issued is %t", why, issued)
		}
		_, err = tls.X509KeyPair(leaf.CertPEM, leaf.KeyPEM)
		check(t, err)
		last = leaf
	}

	ensure("first", true, "lok8s.local", "10.0.0.1")
	verify(t, ca, last.CertPEM, "lok8s.local")
	verify(t, ca, last.CertPEM, "10.0.0.1")
	if life := last.cert.NotAfter.Sub(last.cert.NotBefore); life >= 825*day || !last.cert.NotBefore.Before(now.Add(-day)) {
		t.Errorf("valid for %s from %s", life, last.cert.NotBefore)
	}
	ensure("another spelling", false, "::ffff:10.0.0.1", "LOK8S.local.", "lok8s.local")
	ensure("fewer names", true, "lok8s.local")
	ca = newCA(t, newEnv(t))
	ensure("another CA", true, "lok8s.local")
	put(t, filepath.Join(dir, leafFile), last.CertPEM, 0o600)
	ensure("lost key", true, "lok8s.local")
	now = last.cert.NotAfter.Add(-31 * day)
	ensure("31 days left", false, "lok8s.local")
	now = now.Add(2 * day)
	ensure("29 days left", true, "lok8s.local")
	now = ca.cert.NotAfter.Add(-10 * day)
	ensure("expired", true, "lok8s.local")
	ensure("a new one would end with the CA too", false, "lok8s.local")

	for _, names := range [][]string{nil, {""}, {"two words"}, {"host:5000"}} {
		if _, _, err := ca.EnsureLeaf(dir, names); err == nil {
			t.Errorf("%q was accepted", names)
		}
	}
	ensure("after refusals", false, "lok8s.local")
	info, err := os.Stat(filepath.Join(dir, leafFile))
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the leaf's mode is %s", info.Mode())
	}
}

func TestMkcertSharesTheCA(t *testing.T) {
	if _, err := newEnv(t).LookPath("mkcert"); err != nil {
		t.Skip("mkcert is not installed")
	}
	mkcert := func(t *testing.T, env proc.Env, name string) []byte {
		dir := t.TempDir()
		_, err := proc.Command{Program: "mkcert", Args: []string{name}, Env: env, Dir: dir}.Output(t.Context())
		check(t, err)
		return read(t, filepath.Join(dir, name+".pem"))
	}
	t.Run("ours", func(t *testing.T) {
		env := newEnv(t).Without("CAROOT") // the default directory must agree too
		ca := newCA(t, env)
		verify(t, ca, mkcert(t, env, "shop.test"), "shop.test")
	})
	t.Run("theirs", func(t *testing.T) {
		env := newEnv(t)
		theirs := mkcert(t, env, "shop.test")
		ca := newCA(t, env)
		verify(t, ca, theirs, "shop.test")
		leaf, _, err := ca.EnsureLeaf(t.TempDir(), []string{"10.0.0.1"})
		check(t, err)
		verify(t, ca, leaf.CertPEM, "10.0.0.1")
	})
}
