// Package porttest gives a test a loopback port of its own before anything listens there.
package porttest

import (
	"errors"
	"net"
	"testing"
	"time"
)

// Free returns a loopback address that nothing listens on, and that a server may bind. Until the test ends, an open
// connection keeps the system from giving its port to another test that asks for any free one.
func Free(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	near, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	far, acceptErr := listener.Accept()
	if err := errors.Join(acceptErr, listener.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(near.Close(), far.Close()) })
	WaitUntilClosed(t, address)
	return address
}

// FreeURL is Free with http:// before it.
func FreeURL(t testing.TB) string {
	t.Helper()
	return "http://" + Free(t)
}

// WaitUntilClosed waits until nothing listens at an address. A listener stays open for a moment after Close if another test
// has just forked, as the child holds it until it has started its program.
func WaitUntilClosed(t testing.TB, address string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		_ = conn.Close()
	}
	t.Fatalf("something still listens at %s", address)
}
