// Package trust keeps the user's development CA, issues certificates from it and
// installs it where clients look. The CA's directory and files are mkcert's, so
// either tool can use a CA that the other made.
package trust

import (
	"context"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"al.essio.dev/pkg/shellescape"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/userdirs"
)

const (
	certFile = "rootCA.pem"
	keyFile  = "rootCA-key.pem"
	lockFile = ".lo.lock"

	caYears = 10
	// backdating covers a virtual machine whose clock fell behind while the host slept.
	backdating = 48 * time.Hour

	startOver = "To start with a new CA, move both rootCA files away, then run lo up and lo trust."
)

// ErrNoCA means that the CA has not been made yet.
var ErrNoCA = errors.New("there is no development CA yet")

// Root is the CA's directory: $CAROOT, or mkcert's default.
func Root(env proc.Env) string { return rootOn(runtime.GOOS, env) }

func rootOn(goos string, env proc.Env) string {
	switch {
	case env["CAROOT"] != "":
		return env["CAROOT"]
	case filepath.IsAbs(env["XDG_DATA_HOME"]):
		return filepath.Join(env["XDG_DATA_HOME"], "mkcert")
	case goos == "darwin":
		return filepath.Join(userdirs.Home(env), "Library", "Application Support", "mkcert")
	default:
		return filepath.Join(userdirs.Home(env), ".local", "share", "mkcert")
	}
}

// CA is a certificate authority that is in date and whose key is at hand.
type CA struct {
	dir  string
	cert *x509.Certificate
	key  crypto.Signer
}

// CertPEM is the public certificate, and nothing else that its file may hold.
func (ca *CA) CertPEM() []byte { return encodeCert(ca.cert) }

// Fingerprint is the certificate's SHA-256, in hexadecimal.
func (ca *CA) Fingerprint() string { return fingerprint(ca.cert) }

// Path is the certificate's file.
func (ca *CA) Path() string { return filepath.Join(ca.dir, certFile) }

// LoadCA reads the CA and writes nothing. The error is ErrNoCA when there is none,
// and otherwise a finding that says what is wrong with it.
func LoadCA(env proc.Env) (*CA, error) {
	dir := Root(env)
	if !filepath.IsAbs(dir) { // the agent and each command would find a different CA
		return nil, finding.Failf("CAROOT is a relative path: %s", dir).WithHint("Set it to an absolute path.")
	}
	cert, err := readCACert(filepath.Join(dir, certFile))
	if err != nil {
		return nil, err
	}
	keyAt := finding.Pos{File: filepath.Join(dir, keyFile)}
	key, err := readCAKey(keyAt.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, finding.Errorf(keyAt, "the CA's key is missing").
			WithHint("Put the key back, or point CAROOT at a directory that has both files.\n%s", startOver)
	}
	if err != nil {
		return nil, err
	}
	if !belongTogether(cert, key) {
		return nil, finding.Errorf(keyAt, "this key does not belong to %s", certFile).
			WithHint("Put the right key back.\n%s", startOver)
	}
	return &CA{dir: dir, cert: cert, key: key}, nil
}

// EnsureCA loads the CA, making it first if there is none. It never replaces one,
// however broken, because trust stores and other tools depend on it.
func EnsureCA(ctx context.Context, env proc.Env) (*CA, error) {
	if ca, err := LoadCA(env); !errors.Is(err, ErrNoCA) {
		return ca, err
	}
	dir := Root(env)
	unlock, err := intent.Lock(ctx, filepath.Join(dir, lockFile), nil)
	if err != nil && ctx.Err() == nil {
		return nil, finding.Failf("cannot make the development CA: %s", err).
			WithHint("Point CAROOT at a directory that you can write to.")
	}
	if err != nil {
		return nil, err
	}
	defer unlock()
	if ca, err := LoadCA(env); !errors.Is(err, ErrNoCA) { // made while we waited
		return ca, err
	}
	if err := createCA(dir, time.Now()); err != nil {
		return nil, err
	}
	return LoadCA(env)
}

// createCA writes the key before the certificate. A key alone is thus an interrupted
// creation, which the next call finishes, and a certificate always has its key.
func createCA(dir string, now time.Time) error {
	keyPath := filepath.Join(dir, keyFile)
	key, err := readCAKey(keyPath)
	if errors.Is(err, fs.ErrNotExist) {
		var keyPEM []byte
		if key, keyPEM, err = newKey(); err == nil {
			_, err = atomicfile.Write(keyPath, keyPEM, 0o400)
		}
	}
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		// The date tells one CA from an earlier one in a browser's list.
		Subject:   pkix.Name{Organization: []string{"lo development CA"}, CommonName: "lo development CA " + now.UTC().Format(time.DateTime)},
		NotBefore: now.Add(-backdating), NotAfter: now.AddDate(caYears, 0, 0),
		KeyUsage: x509.KeyUsageCertSign,
		IsCA:     true, BasicConstraintsValid: true, MaxPathLenZero: true,
	}
	cert, err := sign(template, template, key.Public(), key)
	if err != nil {
		return err
	}
	_, err = atomicfile.Write(filepath.Join(dir, certFile), encodeCert(cert), 0o644)
	return err
}

func readCACert(path string) (*x509.Certificate, error) {
	at := finding.Pos{File: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoCA
	}
	if err != nil {
		return nil, unreadable(path, "certificate", err)
	}
	cert, err := decodeCert(data)
	switch now := time.Now(); {
	case err != nil:
		return nil, finding.Errorf(at, "the CA's certificate is damaged").WithHint("Put a good copy back.\n%s", startOver)
	case !cert.IsCA:
		return nil, finding.Errorf(at, "this certificate is not a CA's").WithHint("%s", startOver)
	case now.After(cert.NotAfter):
		return nil, finding.Errorf(at, "the CA expired on %s", cert.NotAfter.Format(time.DateOnly)).WithHint("%s", startOver)
	case now.Before(cert.NotBefore):
		return nil, finding.Errorf(at, "the CA is not valid before %s", cert.NotBefore.Format(time.DateOnly)).
			WithHint("Check this machine's clock.\n%s", startOver)
	}
	return cert, nil
}

// readCAKey returns fs.ErrNotExist for a key that is not there, and a finding for other faults.
func readCAKey(path string) (crypto.Signer, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err != nil {
		return nil, unreadable(path, "key", err)
	}
	key, err := decodeKey(data)
	if err != nil {
		return nil, finding.Errorf(finding.Pos{File: path}, "the CA's key is damaged or encrypted").
			WithHint("Put a good, unencrypted copy back.\n%s", startOver)
	}
	return key, nil
}

func unreadable(path, what string, err error) error {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	problem := finding.Errorf(finding.Pos{File: path}, "cannot read the CA's %s: %s", what, err)
	if errors.Is(err, fs.ErrPermission) {
		return problem.WithHint("A CA that was made under sudo belongs to root. Take it back with:\nsudo chown -R \"$USER\" %s",
			shellescape.Quote(filepath.Dir(path)))
	}
	return problem.WithHint("CAROOT must name a directory, and %s a file in it.", filepath.Base(path))
}
