package trust

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/internal/atomicfile"
)

const (
	// leafFile holds key and certificate together, so that one rename replaces both.
	leafFile = "leaf.pem"

	day = 24 * time.Hour
	// leafLifetime, with the backdating, stays under the 825 days that Apple's systems accept.
	leafLifetime = 820 * day
	renewBefore  = 30 * day
)

var (
	dnsName = regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

	errDamagedLeaf = errors.New("not a certificate with its key")
)

// Leaf is a server certificate with its key.
type Leaf struct {
	CertPEM, KeyPEM []byte
	// Fingerprint is the certificate's SHA-256, in hexadecimal.
	Fingerprint string
	// Names holds the DNS names and addresses that it covers, sorted.
	Names []string

	cert *x509.Certificate
}

// ReadLeaf returns the certificate that EnsureLeaf keeps in dir. The error is
// fs.ErrNotExist when there is none.
func ReadLeaf(dir string) (Leaf, error) {
	path := filepath.Join(dir, leafFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return Leaf{}, err
	}
	cert, certErr := decodeCert(data)
	key, keyErr := decodeKey(data)
	if certErr != nil || keyErr != nil || !belongTogether(cert, key) {
		return Leaf{}, fmt.Errorf("%s: %w", path, errDamagedLeaf)
	}
	keyPEM, err := encodeKey(key)
	return leafOf(cert, keyPEM), err
}

func leafOf(cert *x509.Certificate, keyPEM []byte) Leaf {
	names := slices.Clone(cert.DNSNames)
	for _, ip := range cert.IPAddresses {
		names = append(names, ip.String())
	}
	slices.Sort(names)
	return Leaf{CertPEM: encodeCert(cert), KeyPEM: keyPEM, Fingerprint: fingerprint(cert), Names: names, cert: cert}
}

// EnsureLeaf makes the certificate in dir cover exactly names, which are DNS names or
// addresses in any order, and reports whether it issued a new one. It does so when the
// names or the CA have changed, or expiry is near; otherwise it keeps the old one, since
// a new one means restarting servers. After an error the old one is still in place.
func (ca *CA) EnsureLeaf(dir string, names []string) (leaf Leaf, issued bool, err error) {
	return ca.ensureLeaf(dir, names, time.Now())
}

func (ca *CA) ensureLeaf(dir string, names []string, now time.Time) (Leaf, bool, error) {
	names, err := canonical(names)
	if err != nil {
		return Leaf{}, false, err
	}
	leaf, err := ReadLeaf(dir)
	switch {
	case err == nil && slices.Equal(leaf.Names, names) && ca.upholds(leaf.cert, now):
		return leaf, false, nil
	case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errDamagedLeaf):
		return Leaf{}, false, err
	}
	if leaf, err = ca.issue(names, now); err != nil {
		return Leaf{}, false, err
	}
	if _, err := atomicfile.Write(filepath.Join(dir, leafFile), slices.Concat(leaf.KeyPEM, leaf.CertPEM), 0o600); err != nil {
		return Leaf{}, false, err
	}
	return leaf, true, nil
}

// upholds reports whether cert is this CA's, and a new one would be no better.
func (ca *CA) upholds(cert *x509.Certificate, now time.Time) bool {
	// A CA that was made again from the same key has another name.
	ours := cert.CheckSignatureFrom(ca.cert) == nil && slices.Equal(cert.RawIssuer, ca.cert.RawSubject)
	lasts := now.Add(renewBefore).Before(cert.NotAfter) || cert.NotAfter.Equal(ca.cert.NotAfter)
	return ours && lasts && !now.Before(cert.NotBefore)
}

func (ca *CA) issue(names []string, now time.Time) (Leaf, error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return Leaf{}, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"lo development certificate"}},
		NotBefore: now.Add(-backdating), NotAfter: now.Add(leafLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if template.NotAfter.After(ca.cert.NotAfter) {
		template.NotAfter = ca.cert.NotAfter
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	cert, err := sign(template, ca.cert, key.Public(), ca.key)
	if err != nil {
		return Leaf{}, fmt.Errorf("issuing a certificate: %w", err)
	}
	return leafOf(cert, keyPEM), nil
}

// canonical spells names as a certificate gives them back: sorted, and each once.
func canonical(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, errors.New("a certificate needs at least one name")
	}
	spelled := make([]string, len(names))
	for i, name := range names {
		spelled[i] = strings.TrimSuffix(strings.ToLower(name), ".")
		if ip := net.ParseIP(name); ip != nil {
			spelled[i] = ip.String()
		} else if !dnsName.MatchString(spelled[i]) {
			return nil, fmt.Errorf("a certificate cannot cover %q: it is neither a DNS name nor an address", name)
		}
	}
	slices.Sort(spelled)
	return slices.Compact(spelled), nil
}
