package command

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// record listens on a free port, and passes on the bytes of each request.
func record(t *testing.T) (address string, requests <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	got := make(chan string, 10)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			var raw bytes.Buffer
			if request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(conn, &raw))); err == nil {
				_, _ = io.Copy(io.Discard, request.Body)
			}
			got <- raw.String()
			_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), got
}

var (
	// byBuild matches what differs between builds or runs of curl.
	byBuild    = regexp.MustCompile(`curl/8?[\d.]*|deflate, gzip[\w, ]*|-{24}\w+`)
	formLength = regexp.MustCompile(`Content-Length: \d+(\r\nContent-Type: multipart)`)
	escape     = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

func levelled(request string) string {
	request = formLength.ReplaceAllString(byBuild.ReplaceAllString(request, "…"), "$1")
	return escape.ReplaceAllStringFunc(strings.ReplaceAll(request, "; second=", ";second="), strings.ToUpper)
}

func TestTheRequestIsWhatCurlSends(t *testing.T) {
	for _, program := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
	address, sent := record(t)
	for _, arguments := range []string{
		// Chrome, Firefox and Burp.
		`--url 'URL/a?b\[0\]=1' -H 'accept: a/b' -H 'x-empty;' -b 'sid=1; u=2' --data-raw $'{"a":"it\'s\u0021\r\n"}' --insecure`,
		`'URL/a?b[c]=1' --globoff --compressed -X PUT -H 'User-Agent: Firefox' -H 'Cookie: a=1' --data-raw $'\xc3\xa9\041'`,
		`--path-as-is -i -s -k -X $'POST' -H $'Host: shop.example' -H $'Content-Length: 11' -b $'a=1' \
		    --data-binary $'{\x0d\x0a\"a\":1\x0d\x0a}' $'URL/a/../b;c'`,

		`URL`, `HOST/no-scheme#fragment`, `'URL?a[]=1'`, `URL/a/./b/../c//d/..?e=/../`, `URL/é`, `-I URL`, `-0 URL`, `-XDELETE URL`,
		`-X POST URL`, `-sSLd a=1 -d b=2 --data-raw @c URL`, `-d '' URL`, `-X GET -d a=1 URL`, `-G -d a=1 -d b=2 'URL/?c=3'`,
		`--data-urlencode 'a=b c&d*~é' --data-urlencode '=e=f' --data-urlencode 'g h' URL`,
		`--url-query 'a=b c' --url-query '+d=%41' 'URL/?e'`, `--json '{"a":' --json '1}' URL`,
		`--json {} -H 'Accept: a/b' -H 'content-type: c/d' URL`, `-u ann:a:b URL`, `http://ann:a%40b@HOST/`, `--oauth2-bearer abc URL`,
		`-u ann:b -H 'Authorization: x' URL`, `-A agent -e 'http://a.test/;auto' -r 0-5 --compressed -b a=1 -b second=2 URL`,
		`-A '' -H 'Accept:' -H 'no colon' -H 'A:1' -H 'A:  2 ' -H 'Content-Type:' -d a URL`, `-b a=1 -H 'Cookie: b=2' URL`,
		`-H 'Transfer-Encoding: chunked' -d abc URL`, `--request-target '*' -X OPTIONS URL`, `-m 5 -o /dev/null -w x --retry 0 -- URL`,
		`-F a=1 -F 'b= 2 ;type=text/x; charset=utf-8' -F 'c="x;\"y";filename=c.png' --form-string 'd=@e;f' -F 'g"=' URL`,
		`-F a=1 -H 'Content-Type: multipart/form-data' -H 'X: 1' URL`,
		`-H 'A: 1' URL/1 URL/2`, `-d a URL/1 --next URL/2`,
	} {
		script := "curl " + strings.NewReplacer("URL", "http://"+address, "HOST", address).Replace(arguments)
		run := exec.CommandContext(t.Context(), "bash", "-c", script)
		run.Env = []string{"LC_ALL=C.UTF-8", "CURL_HOME=" + t.TempDir(), "HOME=" + t.TempDir()}
		if out, err := run.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
		got := read(t, script)
		if len(got) != len(sent) {
			t.Fatalf("%s gives %d requests, and curl sent %d", script, len(got), len(sent))
		}
		for _, x := range got {
			if want := <-sent; levelled(string(x.Request)) != levelled(want) || x.Target.Authority() != address || x.Partial.Any() {
				t.Errorf("%s\n gives %q %s\n  curl %q", script, x.Request, x.Note, want)
			}
		}
	}
}
