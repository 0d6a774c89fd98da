package privacy

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/privacy/internal/detect/detecttest"
)

func TestAwkwardTextIsRedactedOnceAndForAll(t *testing.T) {
	t.Parallel()
	random, redactors := rand.New(rand.NewPCG(8, 8)), everyRedactor(t)
	for _, c := range []string{
		"token=«tok»&s", "code=«tok»?p", "sid=«hex»)e", "API_KEY=«tok» 1", "curl -u «tok»", "git://«tok»@«host»/r",
		"secret://«host»", "«jwt»:«tok»", "secret:\n «hex»:2", "432", "-1.8054980430028946e+29",
	} {
		text, _ := detecttest.Fill(random, c)
		for _, r := range redactors {
			err := faultOf(r, text)
			if len(r.patterns) < len(roughPatterns) {
				err = errors.Join(err, secondPassFault(r, text))
			}
			if err != nil {
				t.Errorf("%.200v", err)
			}
		}
	}
}

func TestMessageAfterEndlessBlankLinesIsRead(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("\n", maxHead+1) + "GET / HTTP/1.1\r\nCookie: a=b\r\n\r\n"
	if out := mustRedactor(t, Options{}).Text(text).String(); !strings.Contains(out, "a=[STRIPPED]") {
		t.Errorf("got %q", strings.TrimSpace(out))
	}
}

// Each of these leads from every repeat to the text's end, which would take quadratic time if the value were left in place.
func TestValueThatIsReadTooOftenIsHidden(t *testing.T) {
	t.Parallel()
	r := mustRedactor(t, Options{Mode: Balanced})
	for _, unit := range []string{`\"token: a(`, "form-data; name=token\n\n${"} {
		few, many := strings.Repeat(unit, 20)+"}", strings.Repeat(unit, 20_000)+"}"
		if out := r.Text(many).String(); len(out) > len(many)/100 {
			t.Errorf("%q: %d of %d bytes are left", unit, len(out), len(many))
		}
		if out := r.Text(few).String(); len(out) < len(few)/2 {
			t.Errorf("%q: a few repeats became %q", unit, out)
		}
	}
}

func TestCrowdedSecretsAreAllHidden(t *testing.T) {
	t.Parallel()
	r := mustRedactor(t, Options{Mode: Strict})
	for _, c := range []struct{ start, unit, secret string }{
		{start: "Cookie: ", unit: "q;", secret: "q"},
		{unit: "pw=q&", secret: "q"},
		{unit: "10.9.9.9-", secret: ".9"},
		{unit: "%41 ", secret: "=q"},
	} {
		text := c.start + strings.Repeat(c.unit, 150_000) + " pw%3Dq7"
		if out := r.Text(text).String(); strings.Contains(out, c.secret) || strings.Contains(out, "q7") {
			t.Errorf("%q ends in %q", c.unit, out[len(out)-40:])
		}
	}
}

func TestRowOfBombsIsNotUnpackedToItsEnd(t *testing.T) {
	t.Parallel()
	var bomb bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	if _, err := packer.Write(make([]byte, httpmsg.MaxSize+1)); errors.Join(err, packer.Close()) != nil {
		t.Fatal("cannot make the bomb")
	}
	message := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", bomb.Len(), &bomb)
	text := strings.Repeat(message, 20) + "HTTP/1.1 200 OK\r\n\r\nthe end"
	out := mustRedactor(t, Options{Mode: Balanced}).Text(text).String()
	tried := strings.Count(out, "64 MiB limit")
	if tried != 4 || strings.Count(out, "[body withheld") != 20 || !strings.HasSuffix(out, "the end") {
		t.Errorf("%d bombs were unpacked: %.300q", tried, out)
	}
}
