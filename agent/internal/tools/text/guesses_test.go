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

type toolCall struct {
	tool      string
	arguments object
}

// answerOn returns the result of a call in a new chat, and what the tripwire suspects in it.
func (c toolCall) answerOn(b *tooltest.Bench) string {
	b.NewChat()
	result := b.Run(c.tool, c.arguments)
	return fmt.Sprint(result.ForModel, " ", result.Suspects)
}

// everyCall puts a text into each argument of each tool that works on its arguments alone.
func everyCall(text string) (all []toolCall) {
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	for _, content := range []string{text, "POST /?q=" + text, "POST / HTTP/1.1\n\n" + text, "HTTP/1.1 200 OK\n" + text} {
		for _, tool := range []string{"url_encode", "url_decode", "base64_encode", "base64_decode", "params_extract",
			"insertion_points"} {
			all = append(all, toolCall{tool, object{"content": content}})
		}
		all = append(all,
			toolCall{"request_parse", object{"content": content, "includeBody": true}},
			toolCall{"response_parse", object{"content": content, "includeBody": true}},
			toolCall{"diff_requests", object{"requestA": text, "requestB": "x\n" + content}},
			toolCall{"find_reflected", object{"request": content, "response": text}},
			toolCall{"redact_preview", object{"text": content}},
			toolCall{"redact_preview", object{"text": content, "mode": "balanced"}})
	}
	for _, encoding := range []string{"gzip", "deflate", "brotli", "raw"} {
		all = append(all, toolCall{"decode_as", object{"base64": encoded, "encoding": encoding}})
	}
	return append(all,
		toolCall{"decode_as", object{"base64": packed("deflate", text), "encoding": "deflate"}},
		toolCall{"base64_decode", object{"content": encoded}},
		toolCall{"jwt_decode", object{"token": text}},
		toolCall{"jwt_decode", object{"token": jwtOf(text)}},
		toolCall{"hash_compute", object{"content": text, "algorithm": "md5"}},
		toolCall{"hash_compute", object{"content": text, "algorithm": "sha256"}})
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
			for _, c := range everyCall(text) {
				if a, b := handles(c.answerOn(right)), handles(c.answerOn(wrong)); a != b {
					t.Fatalf("%s, %s %q:\nright %q\nwrong %q", mode, c.tool, c.arguments, a, b)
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
		for _, c := range everyCall(text.String()) {
			if got := c.answerOn(b); len(got) > bound {
				t.Fatalf("%s returned %d bytes", c.tool, len(got))
			}
		}
	}
}
