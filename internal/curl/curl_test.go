package curl

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

// run has a real shell and curl send a request, and returns what arrived.
func run(t *testing.T, request string) string {
	t.Helper()
	return runWith(t, request, func(x httpmsg.Exchange) (string, error) {
		command, err := Command(x)
		if !printable(command) {
			t.Errorf("%q is not printable", command)
		}
		return command, err
	})
}

func runWith(t *testing.T, request string, write func(httpmsg.Exchange) (string, error), environment ...string) string {
	t.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not on the PATH")
	}
	arrived := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if environment == nil && (r.UserAgent() != "" || r.Header.Get("Accept") != "") {
			t.Errorf("curl added headers of its own: %v", r.Header)
		}
		arrived <- fmt.Sprintf("%s %s %q %q %s", r.Method, r.RequestURI, r.Header["X"], r.Header["Content-Type"], body)
	}))
	defer server.Close()
	target, _, _ := httpmsg.SplitURL(server.URL)
	command, err := write(httpmsg.Exchange{Target: target, Request: []byte(request)})
	if err != nil {
		t.Fatalf("%q, %v", command, err)
	}
	shell := exec.Command("sh", "-c", command)
	shell.Dir, shell.Env = t.TempDir(), append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, environment...)
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", command, err, out)
	}
	if made, _ := os.ReadDir(shell.Dir); len(made) > 0 {
		t.Fatalf("%s made %v", command, made)
	}
	return <-arrived
}

func TestCurlSendsTheRequest(t *testing.T) {
	for request, want := range map[string]string{
		"GET /a/../[1-2]{x}#f HTTP/1.1\r\nX:\r\n\r\n":                              `GET /a/../[1-2]{x}#f [""] [] `,
		"GET /a/../[1-2]{x} HTTP/1.1\r\n\r\n":                                      `GET /a/../[1-2]{x} [] [] `,
		"HEAD / HTTP/2\r\n\r\n":                                                    `HEAD / [] [] `,
		"GET / HTTP/1.1\r\nContent-Length: 1\r\n\r\n@missing":                      `GET / [] [] @missing`,
		"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n": `PUT / [] [] ab`,
	} {
		if got := run(t, request); got != want {
			t.Errorf("%q arrived as %s", request, got)
		}
	}
}

func TestAHeaderThatCurlWouldReadFromAFileIsRefused(t *testing.T) {
	x := httpmsg.Exchange{Target: httpmsg.Target{Host: "shop.example", Port: 80},
		Request: []byte("GET / HTTP/1.1\r\n@notes: y\r\n\r\n")}
	if command, err := Command(x); err == nil || !strings.Contains(err.Error(), "starts with @") {
		t.Errorf("got %q, %v", command, err)
	}
}

func TestNoRequestRunsACommand(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"'", `"`, `\`, `\'`, "$(touch x)", "`touch x`", ";touch x;", "!!", "%s", `\c`, "é", "\xff",
		"1", "-o", "@", "\x1b[201~", "\x00", "\n", "\r\n"}
	text := func(kinds int) (s string) {
		for range 1 + random.IntN(6) {
			s += pieces[random.IntN(kinds)]
		}
		return s
	}
	for range 40 {
		header, body := text(len(pieces)-4), text(len(pieces))
		path := "/?" + strings.ReplaceAll(text(len(pieces)-4), " ", "+")
		if got, want := run(t, "POST "+path+" HTTP/1.1\r\nX: "+header+"\r\n\r\n"+body), fmt.Sprintf("POST %s %q [] %s", path,
			[]string{header}, body); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheShellFillsInATemplatesVariablesAndNothingElse(t *testing.T) {
	const value = `a 'b' "$(touch c)"`
	write := func(x httpmsg.Exchange) (string, error) { return Template(x, []string{"ID", "KEY"}) }
	for _, body := range []string{`'${KEY}'\${KEY}${HOME}$(touch d)`, "one\r\n${KEY}\n"} {
		got := runWith(t, "POST /${ID}?id=${ID} HTTP/1.1\r\nX: ${KEY}${ID} $ID\r\n\r\n"+body, write, "ID=7", "KEY="+value)
		want := fmt.Sprintf(`POST /7?id=7 [%q] [] %s`, value+"7 $ID", strings.ReplaceAll(body, "${KEY}", value))
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
