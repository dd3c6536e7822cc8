package tilt

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"lok8s.dev/lo/internal/proc"
)

func answering(version string) string { return "#!/bin/sh\necho '" + version + "'\n" }

func TestFind(t *testing.T) {
	const pinned = "v" + PinnedVersion + ", built 2026-01-31"
	for _, test := range []struct{ onPath, downloaded, want string }{
		{"v0.37.4, built 2026-05-01", pinned, "0.37.4"},
		{"", pinned, PinnedVersion},
		{"template engine not found", pinned, PinnedVersion},
		{"v0.30.0, built 2022-05-01", "", "lo needs 0.33 or later"},
		{"", "", "not installed"},
	} {
		env := proc.Env{"HOME": t.TempDir(), "PATH": t.TempDir()}
		for path, version := range map[string]string{filepath.Join(env["PATH"], "tilt"): test.onPath, downloadPath(env): test.downloaded} {
			if version != "" {
				put(t, path, answering(version))
			}
		}
		binary, err := Find(t.Context(), env)
		if binary.Version != test.want && (!errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%+v: got %+v, %v", test, binary, err)
		}
	}
}

func archiveOf(t *testing.T, name, content string) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	must(t, entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
	_, err := entries.Write([]byte(content))
	must(t, errors.Join(err, entries.Close(), zipped.Close()))
	return archive.Bytes()
}

func TestDownload(t *testing.T) {
	name, err := archiveName(runtime.GOOS, runtime.GOARCH)
	must(t, err)
	good, other := archiveOf(t, "tilt", answering("v0.36.3, built 2026-01-31")), archiveOf(t, "../tilt", "x")
	for _, test := range []struct {
		listed, served []byte
		failure        string
	}{
		{good, good, ""},
		{good, other, "does not have the checksum"},
		{other, other, "no program named tilt"},
		{good, nil, "404"},
	} {
		release := http.NewServeMux()
		release.HandleFunc("/checksums.txt", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "00  other.zip\n%x  %s\n", sha256.Sum256(test.listed), name)
		})
		if test.served != nil {
			release.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(test.served) })
		}
		server := httptest.NewServer(release)
		env := proc.Env{"HOME": t.TempDir()}
		var arrived int64
		binary, err := download(t.Context(), env, server.URL, func(done, _ int64) { arrived = done })
		server.Close()
		found, findErr := Find(t.Context(), env)
		if test.failure == "" && (err != nil || found != binary || arrived != int64(len(good))) {
			t.Errorf("download = %+v, %v after %d bytes; Find = %+v", binary, err, arrived, found)
		}
		if test.failure != "" && (err == nil || !strings.Contains(err.Error(), test.failure) || !errors.Is(findErr, ErrNotInstalled)) {
			t.Errorf("want %q and nothing installed: %v, %v", test.failure, err, findErr)
		}
	}
}
