package scope

import (
	"encoding/json"
	"reflect"
	"testing"

	"belay/internal/httpmsg"
)

// FuzzRules reads one text as a rule of belay's, as each kind of Burp's rules, and as Burp's whole file.
func FuzzRules(f *testing.F) {
	for _, seed := range [][3]string{
		{"https://shop.example/app", "https://shop.example/app/a?b=c", "^/app.*"},
		{"*.shop.example:*/a*", "http://a.shop.example:81/ab", ""},
		{"10.0.0.0/24", "http://10.0.0.7/", "80"}, {"10.0.0.1-9", "http://10.0.0.7/", "/"},
		{"[::1]:81/?a=b", "http://[::1]:81/?a=b&c", `\Q/\E`},
		{`^(.*\.)?shop\.example$`, "https://shop.example/%2e./a;b", "(?i)/A"},
		{"bücher.example/ü", "https://xn--bcher-kva.example/%C3%BC", ""},
		{`{"target":{"scope":{"advanced_mode":true,"include":[{"host":"a","port":"^443$",` +
			`"protocol":"https"}],"exclude":[{"prefix":"a/b"},7]}}}`, "https://a/b", ""},
	} {
		f.Add(seed[0], seed[1], seed[2])
	}
	f.Fuzz(func(t *testing.T, text, address, file string) {
		target, path, _ := httpmsg.SplitURL(address)
		if in, err := FromPrefixes([]string{text}, nil); err == nil {
			out, _ := FromPrefixes(nil, []string{text})
			checkSides(t, in, out, target, path)
		}
		for _, r := range []burpRule{
			{Prefix: text, Subdomains: file == ""}, {Host: text, File: file}, {Protocol: "any", Host: text, Port: file},
		} {
			r.Enabled = true
			written, _ := json.Marshal(r)
			checkSides(t, burp(t, string(written), ""), burp(t, "", string(written)), target, path)
		}
		checkKept(t, []byte(text), target, path)
	})
}

// checkSides checks that whatever a rule covers as an include, it also covers as an exclude.
func checkSides(t *testing.T, in, out Scope, target httpmsg.Target, path string) {
	t.Helper()
	if in.Check(target, path) != In {
		return
	}
	if verdict := out.Check(target, path); verdict != Out {
		t.Errorf("%+v includes %v %q, but as an exclude says %v", in.Rules().Include, target, path, verdict)
	}
	if !in.Reaches(target) || in.Problems() != nil {
		t.Errorf("%+v includes %v %q, though it is faulty or does not reach the host", in.Rules().Include, target, path)
	}
}

func checkKept(t *testing.T, file []byte, target httpmsg.Target, path string) {
	t.Helper()
	whole, err := FromBurp(file)
	if err != nil {
		return
	}
	file, _ = KeepScope(file)
	kept, err := FromBurp(file)
	if err != nil || !reflect.DeepEqual(kept.Rules(), whole.Rules()) || kept.Explain(target, path) != whole.Explain(target, path) {
		t.Errorf("the kept scope is %+v, %v; want %+v", kept.Rules(), err, whole.Rules())
	}
}
