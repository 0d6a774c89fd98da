package vault

import "testing"

func TestAQuoteIsFoundAroundItsSecret(t *testing.T) {
	const text = "HTTP/1.1 200 OK\r\nSet-Cookie: sid=[STRIPPED:abc]; Path=/\r\n\r\nkey = [REDACTED:def] and more\n"
	for quote, want := range map[string]string{
		"Path=/":                        "Path=/",
		"Set-Cookie: sid=crumb; Path=/": "Set-Cookie: sid=[STRIPPED:abc]; Path=/",
		"key = hunter22":                "key = [REDACTED:def]",
		"hunter22":                      "HTTP/1.1 200 OK",
		"":                              "HTTP/1.1 200 OK",
	} {
		if start, end := locate(text, quote); text[start:end] != want {
			t.Errorf("%q marks %q", quote, text[start:end])
		}
	}
}
