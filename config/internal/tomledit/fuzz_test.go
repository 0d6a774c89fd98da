package tomledit

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// Setting a key in a valid file changes that key and no other, and so does removing it.
func FuzzSet(f *testing.F) {
	for _, seed := range []string{
		"", "a = 1 # b\r\n[burp]\r\nc = '''d'''", `burp = {url = "a", b = [1]}`, "burp.a = 1\n[[b]]\n[burp.c]", "[burp]\n'url' = \"a\"",
	} {
		f.Add(seed, "a\"\\\n")
	}
	f.Fuzz(func(t *testing.T, file, value string) {
		others, _, ok := withoutURL(file)
		d, err := Open([]byte(file))
		if !ok || err != nil || !utf8.ValidString(value) {
			t.Skip("belay edits only valid settings")
		}
		d.Set([]string{"burp", "url"}, value)
		if rest, url, ok := withoutURL(d.text); !ok || url != value || rest != others {
			t.Fatalf("setting the key gives %q", d.text)
		}
		d.Remove([]string{"burp", "url"})
		if rest, url, ok := withoutURL(d.text); !ok || url != "" || rest != others {
			t.Errorf("removing the key gives %q", d.text)
		}
	})
}

// withoutURL returns burp.url, and all other settings as text. It takes only files whose keys are in small letters.
func withoutURL(file string) (others, url string, ok bool) {
	all := map[string]any{}
	if toml.Unmarshal([]byte(file), &all) != nil {
		return "", "", false
	}
	burp, isTable := all["burp"].(map[string]any)
	url, isText := burp["url"].(string)
	ok = (isTable || all["burp"] == nil) && (isText || burp["url"] == nil)
	delete(all, "burp")
	delete(burp, "url")
	others = fmt.Sprint(all, burp)
	return others, url, ok && others == strings.ToLower(others)
}
