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
	// version covers the announcement and all that follows it, the terms too.
	version = 1
	// patience bounds the greeting, at both ends.
	patience = 3 * time.Second
	// reasonMark starts a line, never JSON, in which the pane says why it does not go on.
	reasonMark = "!"
)

// An announcement lets whoever can read the engagement's folder reach its pane.
// Both ends prove that they hold the key, so one that a killed pane left behind
// gives the port's next holder nothing. A Unix socket's path would not fit every folder.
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
	return announcement{version, port, key, cert}, err
}

// config serves both ends: each trusts the one certificate that it also presents.
func (a announcement) config() (*tls.Config, error) {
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
	Engagement string // its folder
	Settings   string // the file that the pane must have read; empty for any
	Mode       string // the loosest privacy mode; empty for any
}

// A refusal is a pane's reason not to take a client.
type refusal string

func (r refusal) Error() string { return string(r) }

// dial returns a connection to the pane that has agreed to the terms, and the reader of it.
func dial(ctx context.Context, terms Terms) (*tls.Conn, *bufio.Reader, error) {
	text, err := os.ReadFile(filepath.Join(terms.Engagement, announcementFile))
	if err != nil {
		return nil, nil, err
	}
	var a announcement
	if err := json.Unmarshal(text, &a); a.Version > version { // whose other fields may not fit
		return nil, nil, refusal("it is a newer belay")
	} else if err != nil {
		return nil, nil, err
	}
	config, err := a.config()
	if err != nil {
		return nil, nil, err
	}
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: a.Port}).String())
	if err != nil {
		return nil, nil, err
	}
	conn := tls.Client(raw, config)
	reader := bufio.NewReader(conn)
	if err := greet(conn, reader, terms); err != nil {
		_ = raw.Close()
		return nil, nil, err
	}
	return conn, reader, nil
}

func greet(conn net.Conn, reader *bufio.Reader, terms Terms) error {
	if err := errors.Join(conn.SetDeadline(time.Now().Add(patience)), json.NewEncoder(conn).Encode(terms)); err != nil {
		return err
	}
	answer, err := reader.ReadString('\n')
	if err != nil {
		return err
	}
	if reason, refused := strings.CutPrefix(strings.TrimSpace(answer), reasonMark); refused {
		return refusal(reason)
	}
	return conn.SetDeadline(time.Time{})
}
