package tilt

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

const (
	releaseURL = "https://github.com/tilt-dev/tilt/releases/download/v" + PinnedVersion
	// largestDownload is several times the size of the unpacked program.
	largestDownload = 512 << 20
)

// Progress is told how many bytes have arrived. Total is -1 when the server does not say.
type Progress func(done, total int64)

// Download fetches the pinned release to where Find looks for it, after checking its
// SHA-256 against the release's list of checksums. Progress may be nil.
func Download(ctx context.Context, env proc.Env, progress Progress) (Binary, error) {
	return download(ctx, env, releaseURL, progress)
}

func download(ctx context.Context, env proc.Env, release string, progress Progress) (Binary, error) {
	name, err := archiveName(runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return Binary{}, err
	}
	client := downloadClient(env)
	defer client.CloseIdleConnections()
	checksums, err := fetch(ctx, client, release+"/checksums.txt", nil)
	if err != nil {
		return Binary{}, downloadFailure(err)
	}
	archive, err := fetch(ctx, client, release+"/"+name, progress)
	if err != nil {
		return Binary{}, downloadFailure(err)
	}
	if sum := sha256.Sum256(archive); hex.EncodeToString(sum[:]) != checksumOf(name, string(checksums)) {
		return Binary{}, downloadFailure(fmt.Errorf("%s does not have the checksum that the release lists", name))
	}
	program, err := unpack(archive)
	if err != nil {
		return Binary{}, downloadFailure(fmt.Errorf("%s: %w", name, err))
	}
	if _, err := atomicfile.Write(downloadPath(env), program, 0o755); err != nil {
		return Binary{}, err
	}
	return identify(ctx, downloadPath(env), env)
}

func downloadFailure(cause error) error {
	return finding.Failf("Tilt could not be downloaded: %s", cause).
		WithHint("Nothing was installed. Try again, or install Tilt yourself: https://docs.tilt.dev/install.html")
}

func archiveName(system, processor string) (string, error) {
	systemName := map[string]string{"linux": "linux", "darwin": "mac"}[system]
	processorName := map[string]string{"amd64": "x86_64", "arm64": "arm64"}[processor]
	if systemName == "" || processorName == "" {
		return "", downloadFailure(fmt.Errorf("there is no release for %s/%s", system, processor))
	}
	return fmt.Sprintf("tilt.%s.%s.%s.tar.gz", PinnedVersion, systemName, processorName), nil
}

func downloadClient(env proc.Env) *http.Client {
	proxyFor := (&httpproxy.Config{
		HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]),
		NoProxy:    cmp.Or(env["NO_PROXY"], env["no_proxy"]),
	}).ProxyFunc()
	const patience = 30 * time.Second
	return &http.Client{Timeout: 30 * time.Minute, Transport: &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL) },
		TLSHandshakeTimeout: patience, ResponseHeaderTimeout: patience,
	}}
}

func fetch(ctx context.Context, client *http.Client, address string, progress Progress) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address, response.Status)
	}
	body := io.LimitReader(response.Body, largestDownload)
	if progress != nil {
		body = io.TeeReader(body, &meter{total: response.ContentLength, report: progress})
	}
	return io.ReadAll(body)
}

type meter struct {
	done, total int64
	report      Progress
}

func (m *meter) Write(data []byte) (int, error) {
	m.done += int64(len(data))
	m.report(m.done, m.total)
	return len(data), nil
}

func checksumOf(name, checksums string) string {
	for line := range strings.Lines(checksums) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1] == name {
			return fields[0]
		}
	}
	return ""
}

func unpack(archive []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if err != nil {
			return nil, fmt.Errorf("no program named tilt in it: %w", err)
		}
		if header.Name == "tilt" && header.Typeflag == tar.TypeReg && header.Size <= largestDownload {
			return io.ReadAll(entries)
		}
	}
}
