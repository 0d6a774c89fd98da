package link_test

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/burpapi/link"
	"belay/internal/httpmsg"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newToken() []byte {
	token := make([]byte, 32)
	_, _ = rand.Read(token)
	return token
}

func lineOf(token []byte, address net.Addr) string {
	return fmt.Sprintf("belay://%x@%s", token, address)
}

// answerKnock listens as an extension of some version with some token does, as far as the greeting's second step.
// It returns all that one client has sent when that client hangs up.
func answerKnock(t *testing.T, version uint32, token []byte) (net.Addr, <-chan []byte) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	heard := make(chan []byte, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = conn.Close() }()
		var all bytes.Buffer
		from := bufio.NewReader(io.TeeReader(conn, &all))
		knock, nonce := make([]byte, 12+32+32), newToken()
		_, _ = io.ReadFull(from, knock)
		mac := hmac.New(sha256.New, token)
		mac.Write(slices.Concat([]byte("burp"), knock[12:44], nonce))
		_, _ = conn.Write(slices.Concat(binary.BigEndian.AppendUint32(nil, version), nonce, mac.Sum(nil)))
		_, _ = io.Copy(io.Discard, from)
		heard <- all.Bytes()
	}()
	return listener.Addr(), heard
}

func newClient(t testing.TB, o burpapi.Options) burpapi.Client {
	client := link.New(o)
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

func TestAProgramOnTheOldPortGetsNeitherTheTokenNorARequest(t *testing.T) {
	folder, token := t.TempDir(), newToken()
	address, heard := answerKnock(t, 1, newToken())
	_, err := link.Save(folder, lineOf(token, address))
	must(t, err)
	target := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	_, err = newClient(t, burpapi.Options{Links: folder}).Actions.Sender.Send(t.Context(), target, []byte("GET / HTTP/1.1\r\n\r\n"))
	if !errors.Is(err, burpapi.ErrUnreachable) || !errors.Is(err, link.ErrAbsent) || !strings.Contains(err.Error(), "belay link") {
		t.Errorf("got %v", err)
	}
	if sent := <-heard; len(sent) != 12+32+32 || bytes.Contains(sent, token) {
		t.Errorf("the stranger got %q", sent)
	}
}

func TestAnotherVersionNamesTheFix(t *testing.T) {
	for version, fix := range map[uint32]string{0: "replace it with the belay-burp.jar", 2: "upgrade belay"} {
		folder, token := t.TempDir(), newToken()
		address, _ := answerKnock(t, version, token)
		_, err := link.Save(folder, lineOf(token, address))
		must(t, err)
		err = newClient(t, burpapi.Options{Links: folder}).Source.Connect(t.Context())
		if !errors.Is(err, burpapi.ErrUnreachable) || errors.Is(err, link.ErrAbsent) || !strings.Contains(err.Error(), fix) {
			t.Errorf("version %d: %v", version, err)
		}
	}
}

func TestTheLineIsTakenAsPeoplePasteIt(t *testing.T) {
	token := fmt.Sprintf("%x", newToken())
	clean := "belay://" + token + "@127.0.0.1:40123"
	for _, pasted := range []string{
		clean, "\ufeff" + clean + "\r\n\r\n", `  "` + clean + `"`, strings.ToUpper(clean), "belay://" + token + "@localhost:40123/",
	} {
		folder := filepath.Join(t.TempDir(), "links")
		url, err := link.Save(folder, pasted)
		kept, _ := os.ReadFile(filepath.Join(folder, "40123.link"))
		if err != nil || url != "belay://127.0.0.1:40123" || string(kept) != clean+"\n" {
			t.Errorf("%q: %q, %v", strings.ReplaceAll(pasted, token, "TOKEN"), url, err)
		}
	}
	for _, bad := range []string{
		"", token, "belay://" + token[1:] + "@127.0.0.1:1", "belay://" + token + "@10.0.0.1:1", "belay://" + token + "@127.0.0.1:70000",
	} {
		if _, err := link.Save(t.TempDir(), bad); err == nil || strings.Contains(err.Error(), token[1:]) {
			t.Errorf("%q: %v", strings.ReplaceAll(bad, token[1:], "TOKEN"), err)
		}
	}
}

func TestALinkFileThatOthersCanReadIsNotUsed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	folder, token := t.TempDir(), newToken()
	address, _ := answerKnock(t, 2, token)
	path := filepath.Join(folder, "1.link")
	must(t, os.WriteFile(path, []byte(lineOf(token, address)), 0o600))
	must(t, os.Chmod(path, 0o644))
	err := newClient(t, burpapi.Options{Links: folder}).Source.Connect(t.Context())
	if err == nil || !strings.Contains(err.Error(), path+" is open to other users") {
		t.Errorf("got %v", err)
	}
}
