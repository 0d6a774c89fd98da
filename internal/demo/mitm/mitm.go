//go:build e2e

// Package mitm runs real mitmproxy for a test, in the place of Burp's listener.
package mitm

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// Proxy is a running mitmdump.
type Proxy struct {
	URL  string
	CA   string // the file of its certificate
	Stop func()
}

// Start starts one on a free loopback port, with a home of its own. As Burp does, it trusts any target.
func Start(t testing.TB) Proxy {
	if _, err := exec.LookPath("mitmdump"); err != nil {
		t.Skip("mitmdump is not installed")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = free.Close()
	address, home := free.Addr().String(), t.TempDir()
	command := exec.Command("mitmdump", "--mode", "regular@"+address, "--set", "confdir="+home, "--ssl-insecure")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	p := Proxy{URL: "http://" + address, CA: filepath.Join(home, "mitmproxy-ca-cert.pem"), Stop: sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})}
	t.Cleanup(p.Stop)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			_ = conn.Close()
		}
		if _, missing := os.Stat(p.CA); err == nil && missing == nil {
			return p
		}
		if time.Now().After(deadline) {
			t.Fatal("mitmdump did not start:", err)
		}
	}
}
