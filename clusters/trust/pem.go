package trust

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"strings"
)

const (
	certBlock = "CERTIFICATE"
	keyBlock  = "PRIVATE KEY"
)

// newKey makes a P-256 key, which takes microseconds where RSA takes seconds.
func newKey() (key crypto.Signer, keyPEM []byte, err error) {
	key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = encodeKey(key)
	return key, keyPEM, err
}

// sign leaves the serial number to crypto/x509, which draws a random one.
func sign(template, issuer *x509.Certificate, subjectKey crypto.PublicKey, issuerKey crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, subjectKey, issuerKey)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

func belongTogether(cert *x509.Certificate, key crypto.Signer) bool {
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(cert.PublicKey)
}

func fingerprint(cert *x509.Certificate) string {
	sum := sha256.Sum256(cert.Raw)
	return hex.EncodeToString(sum[:])
}

func encodeCert(cert *x509.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certBlock, Bytes: cert.Raw})
}

func encodeKey(key crypto.Signer) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: keyBlock, Bytes: der}), err
}

// blocks returns the content of each PEM block whose type ends in suffix.
func blocks(data []byte, suffix string) [][]byte {
	var found [][]byte
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, suffix) {
			found = append(found, block.Bytes)
		}
	}
	return found
}

// decodeCert reads the first certificate in data.
func decodeCert(data []byte) (*x509.Certificate, error) {
	found := blocks(data, certBlock)
	if len(found) == 0 {
		return nil, errors.New("no certificate")
	}
	return x509.ParseCertificate(found[0])
}

// decodeKey reads the first private key in data: PKCS #8, or one of OpenSSL's older forms.
func decodeKey(data []byte) (crypto.Signer, error) {
	found := blocks(data, keyBlock)
	if len(found) == 0 {
		return nil, errors.New("no private key")
	}
	if key, err := x509.ParsePKCS1PrivateKey(found[0]); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(found[0]); err == nil {
		return key, nil
	}
	key, err := x509.ParsePKCS8PrivateKey(found[0])
	if signer, ok := key.(crypto.Signer); ok && err == nil {
		return signer, nil
	}
	return nil, errors.New("not a key that can sign")
}
