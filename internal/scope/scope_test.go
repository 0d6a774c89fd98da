package scope

import (
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func prefixes(t testing.TB, include, exclude string) Scope {
	t.Helper()
	s, err := FromPrefixes(strings.Fields(include), strings.Fields(exclude))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func burp(t testing.TB, include, exclude string) Scope {
	t.Helper()
	s, err := FromBurp([]byte(`{"target":{"scope":{"include":[` + include + `],"exclude":[` + exclude + `]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func expect(t *testing.T, s Scope, want Verdict, urls string) {
	t.Helper()
	for address := range strings.FieldsSeq(urls) {
		target, path, err := httpmsg.SplitURL(address)
		if err != nil {
			t.Fatalf("%s: %v", address, err)
		}
		if got := s.Check(target, path); got != want {
			t.Errorf("%s is %q, want %q", address, got, want)
		}
	}
}

func TestPrefixes(t *testing.T) {
	for _, c := range []struct{ include, exclude, in, out string }{
		{"https://shop.example", "",
			"https://shop.example https://SHOP.example.:443/a/../..?x https://ｓhop.example/",
			`http://shop.example https://shop.example:8443 https://shop.example.evil.test https://evilshop.example
			 https://a.shop.example https://shop.example@evil.test https://ѕhop.example/`},
		{"shop.example localhost:3000 dev.example:* bücher.example", "",
			"http://shop.example https://shop.example https://localhost:3000 http://dev.example:81 https://xn--bcher-kva.example",
			"http://shop.example:443 http://localhost http://127.0.0.1:3000"},
		{"*.shop.example", "https://admin.shop.example *.old.shop.example",
			"https://a.b.shop.example https://x.admin.shop.example",
			"https://shop.example https://evilshop.example http://ADMIN.shop.example. " +
				"https://old.shop.example https://a.old.shop.example"},
		{"https://shop.example", "http://shop.example/", "https://shop.example", "http://shop.example"},
		{"a.test:*", "https://a.test:443/out a.test:81", "https://a.test:82", "http://a.test:82/out https://a.test:81"},
		{"a.test/index.php?page=shop", "", "http://a.test/index.php?page=shop&n=1",
			"http://a.test/index.php?page=shopping http://a.test/index.php"},
		{"a.test", "a.test/do?action=logout", "http://a.test/do?action=view", "http://a.test/do?x=1&Action=%6cogout"},
		{"a.test/v* a.test/my%20app", "", "http://a.test/v2/x http://a.test/my%20app/x", "http://a.test/w"},
		{"10.0.0.0/24 10.1.1-2.1-9 [::1]:81", "10.0.0.8",
			"http://10.0.0.7 http://[::ffff:10.0.0.7] http://10.1.2.9 http://[0:0::1]:81",
			"http://10.0.1.7 http://10.0.0.8 http://010.0.0.7 http://10.1.3.1 http://10.0.0.7.evil.test"},
	} {
		s := prefixes(t, c.include, c.exclude)
		expect(t, s, In, c.in)
		expect(t, s, Out, c.out)
	}
}

func TestNoAddressNotationGetsRoundAnExclude(t *testing.T) {
	s := prefixes(t, "", "127.0.0.1 10.0.0.0/24")
	expect(t, s, Out, `http://127.1 http://2130706433 http://0x7f.0.0.1 http://0X7F000001 http://0177.0.0.1:81 http://localhost
		http://[::1] http://[::ffff:7f00:1] http://0 http://127.0.0.1. http://010.0.0.9 http://012.0.0.9 http://１０.0.0.9`)
	expect(t, s, Unset, "http://10.0.1.1 http://1.example http://4294967296")
}

func TestNoPathSpellingGetsRoundARule(t *testing.T) {
	target := httpmsg.Target{Host: "a.test", Port: 443, TLS: true}
	for name, s := range map[string]Scope{
		"settings": prefixes(t, "a.test/app", "a.test/app/admin/"),
		"simple":   burp(t, `{"prefix":"a.test/app"}`, `{"prefix":"https://a.test/app/admin/"}`),
		"advanced": burp(t, `{"host":"a.test","file":"^/app([/;].*)?"}`, `{"file":"^/app/admin/"}`),
	} {
		for _, path := range []string{
			"", "/apple", "/app/..", "/app/../x", "/app/%2e%2E/x", "/app/%252e%252e/x", "/app/..%2fx", `/app/..\x`, "/app/..;/x",
			"/app//../../x", "/x/../app", "/app/.\t./x", "/app/..%20/x", "/app/%c0%ae%c0%ae/x", "/app/%u002e./x", "/app/．．/x",
			"/app/admin", "/APP/Admin/x", "/app//admin/", "/app/./admin/", "/app/x/../admin/", "/app/%61dmin/", `/app\admin\`,
			"/app;a/admin;b/", "/app/admin./", "/app/admin%00.png", "/app/admin#x", "/app/admin?x", "/app/%zz/../%61dmin/",
			"/app/admin/../x", "/app/%" + strings.Repeat("25", 200) + "61dmin/",
		} {
			if s.Check(target, path) != Out {
				t.Errorf("%s: %q is not out", name, path)
			}
		}
		for _, path := range []string{
			"/app", "/App/", "/app?next=/../app/admin/", "/app;jsessionid=1", "/app/a%20b%2Fc",
			"/app/a/../b", "/app/100%", "/app/%0a", "/app/é",
		} {
			if s.Check(target, path) != In {
				t.Errorf("%s: %q is not in", name, path)
			}
		}
	}
}

func TestMalformedHostIsOut(t *testing.T) {
	s := prefixes(t, "*.shop.example", "")
	for _, host := range []string{
		"", "evil.test#.shop.example", "evil.test/.shop.example", "evil.test:1.shop.example", "evil.test\x00.shop.example",
	} {
		if s.Check(httpmsg.Target{Host: host, Port: 80}, "/") != Out {
			t.Errorf("%q is not out", host)
		}
	}
}

func TestBadPrefixIsRefusedByPosition(t *testing.T) {
	for _, entry := range []string{
		"", "*", "ftp://a.test", "a.test:0", "a.test:x", "a*.test", "a.test/*/b", "me@a.test", "a.test b.test", "/logout", ".a.test",
	} {
		if _, err := FromPrefixes(nil, []string{"a.test", entry}); err == nil || !strings.HasPrefix(err.Error(), "exclude entry 2 ") {
			t.Errorf("%q: %v", entry, err)
		}
	}
}

func TestBurpRules(t *testing.T) {
	for _, c := range []struct {
		include, exclude, in, out string
		problems                  int
	}{
		{`{"enabled":true,"include_subdomains":true,"prefix":"https://a.test/"},{"enabled":false,"prefix":"b.test"}`,
			`{"enabled":false,"prefix":"a.test"}`,
			"https://a.test https://x.a.test", "https://xa.test https://b.test", 0},
		{`{"protocol":"https","host":"^.*\\.a\\.test$","port":"^443$","file":"^/.*"}`,
			`{"protocol":"any","host":"old"},{"file":"\\.pdf$"}`,
			"https://X.a.test./?f=a.pdf", "http://x.a.test:443 https://x.a.test:4430 https://bold.a.test https://x.a.test/a.PDF/", 0},
		{`{"host":"api.a.test|b\\.test"},{"host":"10.1.1.1/24"}`, "", "http://api.a.test:81 http://b.test http://10.1.1.200",
			"http://api-a.test http://api.a.test.evil.test http://xb.test http://10.1.2.1", 0},
		{`{"host":"^(?!old).*\\.test$"},{},{"host":5},{"prefix":"*.a.test"},{"host":"[a-z&&[^b]]"}`, "", "", "https://x.a.test", 5},
		{`{"protocol":"any"}`, `{"host":"^a\\.test$","file":"^/(?!public)"}`, "https://b.test", "https://a.test/public", 1},
		{`{"protocol":"any"}`, `{"prefix":"ftp://a.test"}`, "", "https://b.test", 1},
	} {
		s := burp(t, c.include, c.exclude)
		expect(t, s, In, c.in)
		expect(t, s, Out, c.out)
		if len(s.Problems()) != c.problems {
			t.Errorf("%s: problems are %q, want %d", c.include, s.Problems(), c.problems)
		}
	}
}

func TestMerge(t *testing.T) {
	expect(t, Merge(Scope{}, burp(t, "", "")), Unset, "https://a.test")
	s := Merge(prefixes(t, "", "a.test/1"), prefixes(t, "a.test", ""),
		burp(t, `{"prefix":"b.test"},{"host":"("}`, `{"prefix":"a.test/2"}`))
	expect(t, s, In, "https://a.test/3")
	expect(t, s, Out, "https://a.test/1 https://a.test/2 https://b.test")
	if len(s.Problems()) != 0 {
		t.Errorf("an include that is not in force was reported: %q", s.Problems())
	}
}

func TestKeepScope(t *testing.T) {
	kept, err := KeepScope([]byte(`{"project_options":{"password":"p"},"target":{"filter":1,` +
		`"scope":{"advanced_mode":false,"exclude":[],"include":[{"prefix":"a.test"}]}}}`))
	want := `{"target":{"scope":{"advanced_mode":false,"exclude":[],"include":[{"prefix":"a.test"}]}}}`
	if err != nil || string(kept) != want {
		t.Errorf("kept %s, %v", kept, err)
	}
	for _, options := range []string{"", "[]", `{"error":"x"}`, `{"target":{"scope":null}}`, `{"target":{"scope":{"include":1}}}`} {
		if _, err := KeepScope([]byte(options)); err == nil {
			t.Errorf("%s was accepted", options)
		}
	}
}

func FuzzPlainPathHasOneReading(f *testing.F) {
	for _, seed := range []string{"/a/b.c", "/a/.b", "/a./", "/%2e;/\\\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		quick, full := newLocation(path), newLocation(path)
		full.all = []string{full.path}
		full.expand()
		if all, _ := quick.readings(); !slices.Equal(all, full.all) {
			t.Errorf("the shortcut gives %q, want %q", all, full.all)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	target := httpmsg.Target{Host: "api.shop.example", Port: 443, TLS: true}
	for name, s := range map[string]Scope{
		"prefixes": prefixes(b, "shop.example *.shop.example", "api.shop.example/logout admin.shop.example"),
		"patterns": burp(b, `{"host":"^.*\\.shop\\.example$","port":"^443$","file":"^/.*"}`,
			`{"host":"^api\\.shop\\.example$","file":"^/logout.*"}`),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.Check(target, "/v1/orders/1041?limit=20")
			}
		})
	}
}
