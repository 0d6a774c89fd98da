package mention

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func in(mediaType, body string) []Mention {
	return In(httpmsg.Exchange{
		Target:   httpmsg.Target{Host: "www.shop.example", Port: 443, TLS: true},
		Request:  []byte("GET /shop/cart?step=2 HTTP/1.1\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: " + mediaType + "\r\n\r\n" + body),
	}, httpmsg.SameSite)
}

// describe has a line for each mention. An input that a first request leaves out stands in brackets.
func describe(all []Mention) string {
	var lines []string
	for _, m := range all {
		address := strings.TrimPrefix(m.Target.URL(m.Path), "https://www.shop.example")
		line := fmt.Sprint(m.Kind, " ", m.Method, " ", address, " ", m.Operation)
		for _, in := range m.Inputs {
			if in.Optional {
				line += " (" + in.Name + ")"
			} else {
				line += " " + in.Name + "=" + in.Value
			}
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

const order = `<FORM METHOD=Post><input type=hidden name=t value="a&amp;b"><input name=mail type=email required>
<select name=size><option value=s><option value=m selected></select><input type=checkbox name=gift><input name=old disabled>
<textarea name=note>
hi <b></textarea><button name=go value=1></button><input type=submit name=back><button formaction=draft></button></form>`

func TestWhatAPageNames(t *testing.T) {
	for page, want := range map[string]string{
		`<a href="../help?topic=1#top">`:                                              "link GET /help?topic=1 (topic)",
		`<base href="/v2/"><a href="my orders">`:                                      "link GET /v2/my%20orders",
		`<a href="//api.shop.example/x" data-method=delete>`:                          "link DELETE https://api.shop.example/x",
		`<div hx-post="/like"></div><b data-url="/pin">`:                              "link POST /like\nlink /pin",
		`<form action="/find?old=1"><input name=q value="a b">`:                       "form GET /find?q=a+b (q)",
		`<form method=post action=/do.php><input type=hidden name=action value=save>`: "form POST /do.php action=save action=save",
		order: "form POST /shop/cart?step=2 (step) t=a&b mail=test@example.com size=m (gift) (old) note=hi <b> go=1 (back)\n" +
			"form POST /shop/draft t=a&b mail=test@example.com size=m (gift) (old) note=hi <b> go=1 (back)",

		`<a href="https://other.example/"><a href="javascript:go()"><a href="mailto:a@b"><a href="#"><a href="/logo.png">` +
			`<a href="/{{id}}"><!-- <a href=/x> --><form method=dialog></form><a href=/y data-method="GET /z">`: "",
	} {
		if got := describe(in("text/html", page)); got != want {
			t.Errorf("%s\n got %s\nwant %s", page, got, want)
		}
	}
}

func TestWhereADefinitionsOperationsGo(t *testing.T) {
	const paths = `"openapi":"3.0.0","paths":{"/a/{n}":{"get":{}}}}`
	for servers, want := range map[string]string{
		``:                           "/a/{n}",
		`"servers":[{"url":"v1/"}],`: "/shop/v1/a/{n}",
		`"servers":[{"url":"http://api.example:81/x"}],`:                                   "http://api.example:81/x/a/{n}",
		`"servers":[{"url":"https://live.example"},{"url":"https://www.shop.example/t"}],`: "/t/a/{n}",
	} {
		for mediaType, body := range map[string]string{
			"application/json": "{" + servers + paths, "text/javascript": `options = {"swaggerDoc": {` + servers + paths + `, "x": 1};`,
		} {
			if got := describe(in(mediaType, body)); !strings.HasSuffix(got, "openapi GET "+want) {
				t.Errorf("%s: got %s", body, got)
			}
		}
	}
}

func FuzzPage(f *testing.F) {
	f.Add(order)
	f.Fuzz(func(t *testing.T, page string) {
		for _, m := range in("text/html", page) {
			if (m.Kind == Link || m.Kind == Form) && (!strings.HasPrefix(m.Path, "/") || strings.ContainsAny(m.Method+m.Path, "\r\n ")) {
				t.Errorf("got %+v", m)
			}
		}
	})
}
