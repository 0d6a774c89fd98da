package relay

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	announcementFile = "relay.json"
	lockFile         = "relay.lock"
	certName         = "belay"
	// version is that of the announcement, the terms and the rest of the protocol.
	version = 1
	// handshakeTimeout limits the TLS handshake and the exchange of terms, at both ends.
	handshakeTimeout = 3 * time.Second
	// refusalPrefix starts a line in which the pane says why it refuses or drops a client. No JSON starts so.
	refusalPrefix = "!"
)

// An announcement is the file that lets whoever can read the engagement's folder reach its pane. Both ends prove that they
// hold the key, so if a killed pane leaves the file behind, the next program on that port gets nothing. The pane listens
// on TCP because the path of a Unix socket would be too long in some folders.
type announcement struct {
	Version int
	Port    int
	Key     ed25519.PrivateKey
	Cert    []byte
}

func newAnnouncement(port int) (announcement, error) {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return announcement{}, err
	}
	template := &x509.Certificate{DNSNames: []string{certName}, NotAfter: time.Now().AddDate(100, 0, 0)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	return announcement{Version: version, Port: port, Key: key, Cert: cert}, err
}

// tlsConfig serves both ends: each trusts only the certificate that it also presents.
func (a announcement) tlsConfig() (*tls.Config, error) {
	cert, err := x509.ParseCertificate(a.Cert)
	if err != nil || len(a.Key) != ed25519.PrivateKeySize {
		return nil, errors.New(announcementFile + " is damaged")
	}
	pool := x509.NewCertPool()
	pool.AddCert(cert)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{a.Cert}, PrivateKey: a.Key}},
		ServerName: certName, RootCAs: pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}

// Terms are what a relay requires of a pane.
type Terms struct {
	Engagement string // the engagement's folder
	Settings   string // the settings file that the pane must have read; empty for any
	Mode       string // the loosest privacy mode; empty for any
}

// A refusal is a pane's reason not to take a client.
type refusal string

func (r refusal) Error() string { return string(r) }

// dial connects to the announced pane. If that accepts the terms, dial returns the connection and a reader of it.
func dial(ctx context.Context, terms Terms) (*tls.Conn, *bufio.Reader, error) {
	text, err := os.ReadFile(filepath.Join(terms.Engagement, announcementFile))
	if err != nil {
		return nil, nil, err
	}
	var a announcement
	err = json.Unmarshal(text, &a)
	if a.Version > version { // this comes first, as the other fields of a newer format may not decode
		return nil, nil, refusal("it is a newer belay")
	}
	if err != nil {
		return nil, nil, err
	}
	config, err := a.tlsConfig()
	if err != nil {
		return nil, nil, err
	}
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: a.Port}).String())
	if err != nil {
		return nil, nil, err
	}
	conn := tls.Client(raw, config)
	reader := bufio.NewReader(conn)
	if err := proposeTerms(conn, reader, terms); err != nil {
		_ = raw.Close()
		return nil, nil, err
	}
	return conn, reader, nil
}

// proposeTerms sends the terms and reads the answer, which is an empty line or a refusal.
func proposeTerms(conn net.Conn, reader *bufio.Reader, terms Terms) error {
	if err := errors.Join(conn.SetDeadline(time.Now().Add(handshakeTimeout)), json.NewEncoder(conn).Encode(terms)); err != nil {
		return err
	}
	answer, err := reader.ReadString('\n')
	if err != nil {
		return err
	}
	if reason, refused := strings.CutPrefix(strings.TrimSpace(answer), refusalPrefix); refused {
		return refusal(reason)
	}
	return conn.SetDeadline(time.Time{})
}
