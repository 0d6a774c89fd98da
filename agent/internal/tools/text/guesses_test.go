package text_test

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"belay/agent/internal/tools/tooltest"
	"belay/privacy"
)

// answerOn returns the result of a call in a new chat, and what the tripwire suspects in it.
func answerOn(b *tooltest.Bench, c tooltest.TextCall) string {
	b.NewChat()
	result := b.Run(c.Tool, c.Arguments)
	return fmt.Sprint(result.ForModel, " ", result.Suspects)
}

// The same guess must get the same answer in an engagement where it is right as in one where it is wrong.
func TestNoTextToolTellsARightGuessFromAWrongOne(t *testing.T) {
	t.Parallel()
	const password, host = "Summer2024x", "vault.acme.example"
	strong := tooltest.StrongToken("strong")
	notations := func(password string) (login, short, long string) {
		return base64.StdEncoding.EncodeToString([]byte("admin:" + password)), fmt.Sprintf("%x",
			md5.Sum([]byte(password))), fmt.Sprintf("%x", sha256.Sum256([]byte(password)))
	}
	right, wrong := tooltest.Offline(t), tooltest.Offline(t)
	for b, truth := range map[*tooltest.Bench][2]string{right: {password, host}, wrong: {"Winter2025y", "vault.zeta.example"}} {
		login, short, long := notations(truth[0])
		b.Capture(truth[1], "POST /?token="+strong+" HTTP/1.1\r\nAuthorization: Basic "+login+"\r\n\r\npassword="+
			truth[0]+"&pwd="+short,
			"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"+`{"password_hash":"`+long+`"}`)
	}
	login, short, long := notations(password)
	guesses := []string{password, "admin:" + password, login, short, long, host, url.QueryEscape("@" + password),
		password[:7] + "..."}
	pieces := append([]string{strong, "password=", "Cookie: a=", "https://", `{"k":"`, `"}`, "<a>", "</a>", "&",
		"=", " ", "\n", "\n\n"}, guesses...)
	random := rand.New(rand.NewPCG(1, 2))
	texts := guesses
	for range 10 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	handle := regexp.MustCompile(`(?m):\w{10}\]|^\w{10}: `) // in a marker or the legend; each engagement has its own salt
	handles := func(text string) string { return handle.ReplaceAllString(text, "]") }
	for _, mode := range []privacy.Mode{privacy.Strict, privacy.Balanced} {
		right.Vault.SetMode(mode)
		wrong.Vault.SetMode(mode)
		for _, text := range texts {
			for _, c := range tooltest.EveryTextCall(text) {
				if a, b := handles(answerOn(right, c)), handles(answerOn(wrong, c)); a != b {
					t.Fatalf("%s, %s %q:\nright %q\nwrong %q", mode, c.Tool, c.Arguments, a, b)
				}
			}
		}
	}
}

func TestTextToolsStayBoundedOnAnyBytes(t *testing.T) {
	t.Parallel()
	const bound = 16000 + len(" []") // answerOn adds the suspects
	pieces := []string{"\n", "\r\n", `\n`, `\r\n`, "\n\n", ":path: ", "Cookie:", "--", "; name=", "?", "&", "=",
		"%", ".", "{", "[", `"`, `\`, "<", ">", " ", " HTTP/2", "a"}
	b := tooltest.Offline(t)
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 50 {
		var text strings.Builder
		for range []int{4, 12, 40, 150, 10_000}[min(round/12, 4)] {
			if random.IntN(6) == 0 {
				text.WriteByte(byte(random.Uint32()))
			} else {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
		}
		for _, c := range tooltest.EveryTextCall(text.String()) {
			if got := answerOn(b, c); len(got) > bound {
				t.Fatalf("%s returned %d bytes", c.Tool, len(got))
			}
		}
	}
}
