package tooltest

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"io"

	"github.com/andybalholm/brotli"
)

type object = map[string]any

// A TextCall is a call of a tool that works on its arguments alone.
type TextCall struct {
	Tool      string
	Arguments object
}

// EveryTextCall puts a text into each argument of each tool that works on its arguments alone.
func EveryTextCall(text string) (all []TextCall) {
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	for _, content := range []string{text, "POST /?q=" + text, "POST / HTTP/1.1\n\n" + text, "HTTP/1.1 200 OK\n" + text} {
		for _, tool := range []string{"url_encode", "url_decode", "base64_encode", "base64_decode", "params_extract",
			"insertion_points"} {
			all = append(all, TextCall{tool, object{"content": content}})
		}
		all = append(all,
			TextCall{"request_parse", object{"content": content, "includeBody": true}},
			TextCall{"response_parse", object{"content": content, "includeBody": true}},
			TextCall{"diff_requests", object{"requestA": text, "requestB": "x\n" + content}},
			TextCall{"find_reflected", object{"request": content, "response": text}},
			TextCall{"redact_preview", object{"text": content}},
			TextCall{"redact_preview", object{"text": content, "mode": "balanced"}})
	}
	for _, encoding := range []string{"gzip", "deflate", "brotli", "raw"} {
		all = append(all, TextCall{"decode_as", object{"base64": encoded, "encoding": encoding}})
	}
	return append(all,
		TextCall{"decode_as", object{"base64": Packed("deflate", text), "encoding": "deflate"}},
		TextCall{"base64_decode", object{"content": encoded}},
		TextCall{"jwt_decode", object{"token": text}},
		TextCall{"jwt_decode", object{"token": JWTOf(text)}},
		TextCall{"hash_compute", object{"content": text, "algorithm": "md5"}},
		TextCall{"hash_compute", object{"content": text, "algorithm": "sha256"}})
}

// Packed compresses a text as gzip, zlib, brotli or else bare deflate, and returns that in base64.
func Packed(encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "brotli":
		w = brotli.NewWriterLevel(&out, 1)
	default:
		w, _ = flate.NewWriter(&out, flate.BestSpeed)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(out.Bytes())
}

// JWTOf returns an unsigned token with this payload.
func JWTOf(payload string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(payload)) + ".c2ln"
}
