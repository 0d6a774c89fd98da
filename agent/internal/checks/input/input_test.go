package input

import (
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/request"
)

func read(t testing.TB, short string) request.Request {
	head, body, _ := strings.Cut(short, "||")
	line, headers, _ := strings.Cut(head+"|", "|")
	r, err := request.Read(line + " HTTP/1.1\r\n" + strings.ReplaceAll(headers, "|", "\r\n") + "\r\n" + body)
	if err != nil {
		t.Skip(err)
	}
	return r
}

func facts() Facts {
	return Facts{Template: "/{owner}/orders/{id}.json", PlainCookies: map[string]string{"lang": "en"}}
}

func TestWhatIsAnInput(t *testing.T) {
	for short, want := range map[string]string{
		"GET /ann/orders/5.json": "path/1 path/3",
		"GET /?a=1&a=2&flag&_method=PUT&token=[REDACTED:k3f7a2mq4x]&csrf=x": "a flag name/a name/flag ! token csrf",
		"GET /|Cookie: sid=[STRIPPED:k3f7a2mq4x]; lang=[STRIPPED:a3f7a2mq4x]|Authorization: Bearer x|Accept: */*|X-Tenant: a|" +
			"X-Forwarded-Host: a|Referer: /": "cookie/lang header/X-Tenant header/Referer",
		`POST /||{"a":{"city":"x"},"b":{"city":1,"on":true},"list":[{"id":1},{"id":2}],"pwd":"p","mail":"[EMAIL:k3f7a2mq4x]"}`: "" +
			"a.city b.city list.0.id mail ! pwd",
		`POST /||{"query":"{a}","operationName":"A","variables":{"id":1}}`: "variables.id",
		`POST /||{"query":"ropes"}`:                                        "query",
		"GET /?query=%7Ba%7D&variables=%7B%22id%22:1%7D":                   "variables.id name/query name/variables",
		"POST /|Content-Type: multipart/form-data; boundary=c||--c\r\n" +
			"Content-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\n" +
			"1\r\n--c\r\nContent-Disposition: form-data; name=\"t\"\r\n\r\n\r\n--c--": "filename/f t",
	} {
		var ids, secrets []string
		for _, in := range Find(read(t, short), facts()) {
			if in.Secret {
				secrets = append(secrets, in.ID())
			} else {
				ids = append(ids, in.ID())
			}
		}
		if secrets != nil {
			ids = slices.Concat(ids, []string{"!"}, secrets)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s: %s", short, got)
		}
	}
}

func TestTextIsEncodedForItsPlace(t *testing.T) {
	const text = Own + "'\"< ;\r\n"
	for _, c := range []struct{ short, id, want string }{
		{"GET /?a=x+y&b=1", "a", "/?a=x+y%27%22%3C%20%3B%0D%0A&b=1 "},
		{"GET /?flag&b=1", "flag", "/?flag=%27%22%3C%20%3B%0D%0A&b=1 "},
		{"GET /?a=1&b=2", "name/b", "/?a=1&b%27%22%3C%20%3B%0D%0A=2&b=2 "},
		{"POST /||a=1&b=2", "name/a", "\r\n\r\na%27%22%3C%20%3B%0D%0A=1&a=1&b=2"},
		{"GET /ann/orders/5.json?a=1", "path/3", "/ann/orders/5%27%22%3C%20%3B%0D%0A.json?a=1 "},
		{"GET /|Cookie: lang=[STRIPPED:a3f7a2mq4x]; b=1", "cookie/lang", `lang=[STRIPPED:a3f7a2mq4x]'"< %3B%0D%0A; b=1`},
		{"GET /|X-Tenant: a|B: 1", "header/X-Tenant", "X-Tenant: a'\"< ;%0D%0A\r\nB: 1"},
		{`POST /|| { "a.b" : { "n" : 5 } }`, "a.b.n", ` { "a.b" : { "n" : "5'\"< ;\r\n" } }`},
		{`POST /||["\u00e9"]`, "0", `["\u00e9'\"< ;\r\n"]`},
		{"POST /||<a k='1'>x</a>", "k", "k='1&#39;&#34;&lt; ;&#13;&#10;'>"},
		{`POST /||{"query":"{a(k:\"x\"){b}}"}`, "query.k", `{"query":"{a(k:\"x'\\\"< ;\\r\\n\"){b}}"}`},
		{"POST /||<a><![CDATA[x]]></a>", "a", "[x'\"< ;\r\n]]>"},
		{"POST /|Transfer-Encoding: chunked||3\r\na=1\r\n0\r\n\r\n", "a", "1.1\r\n\r\na=1%27"},
	} {
		r := read(t, c.short)
		inputs := Find(r, facts())
		at := slices.IndexFunc(inputs, func(in Input) bool { return in.ID() == c.id })
		if at < 0 {
			t.Errorf("%s has no %s", c.short, c.id)
		} else if err := inputs[at].Set(&r, text); err != nil || !strings.Contains(r.String(), c.want) {
			t.Errorf("%s: %q, %v", c.short, r.String(), err)
		}
	}
}

func TestANumberStaysANumber(t *testing.T) {
	r := read(t, `POST /||{"id":5}`)
	inputs := Find(r, Facts{})
	if err := inputs[0].Set(&r, "6"); err != nil || r.Body != `{"id":6}` {
		t.Error(r.Body, err)
	}
}

// No text may add a line to the head, or change the method.
func FuzzSet(f *testing.F) {
	for _, short := range []string{
		"GET /a/orders/5.json?a=1&b|Cookie: lang=en|X-A: 1", `POST /?v={"a":[1]}||{"a":{"b":"c"}}`,
		"POST /||<a k='1'>x</a>", "POST /||a&b=",
		"POST /||--c\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\n1\r\n--c--",
	} {
		f.Add(short)
	}
	f.Fuzz(func(t *testing.T, short string) {
		r, err := request.Read(read(t, short).String())
		if err != nil {
			return
		}
		inputs := Find(r, facts())
		for _, in := range inputs {
			changed := r.Clone()
			if in.Set(&changed, Own+"\r\nX-Added: 1\r\n\r\n") == nil &&
				(changed.Get("X-Added") != r.Get("X-Added") || changed.Method != r.Method) {
				t.Errorf("%s: %q", in, changed.String())
			}
		}
	})
}
