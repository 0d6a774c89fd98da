package text

import (
	"context"
	"encoding/base64"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/privacy"
)

type contentArgs struct {
	Content string `json:"content"`
}

func codecTools() []tools.Tool {
	urlEncoder := encoder(privacy.Fixed("url_encode"), privacy.Fixed("URL-encode text."), url.QueryEscape)
	base64Decoder := decoder(privacy.Fixed("base64_decode"), privacy.Fixed("Decode base64."),
		base64Decode, privacy.ModelText.EncodedInput)
	urlEncoder.AlwaysOffered, base64Decoder.AlwaysOffered = true, true // a payload needs the one, and reading traffic the other
	urlEncoder.Essential = true                                        // belay doctor has every model call it
	return []tools.Tool{
		urlEncoder,
		decoder(privacy.Fixed("url_decode"), privacy.Fixed("URL-decode text."), urlDecode, privacy.ModelText.PercentEncodedInput),
		encoder(privacy.Fixed("base64_encode"), privacy.Fixed("Base64-encode text."), func(s string) string {
			return base64.StdEncoding.EncodeToString([]byte(s))
		}),
		base64Decoder,
	}
}

func encoder(name, description privacy.Clean, encode func(string) string) tools.Tool {
	return tools.Define(tools.Definition[contentArgs]{
		Name: name, Description: description, Tier: gate.Auto, WorksOn: tools.OnArguments,
		Run: func(_ context.Context, args contentArgs, run tools.Invocation) (tools.Output, error) {
			text := encode(args.Content)
			return tools.Bounded(func(r *privacy.Redactor) privacy.Clean { return r.FromArguments(text, run.ModelText) }), nil
		},
	})
}

// decoder defines a tool that decodes text. asInput tells the redactor how the model came by the encoded text.
func decoder(
	name, description privacy.Clean, decode func(string) (string, error), asInput func(privacy.ModelText, string) privacy.ToolInput,
) tools.Tool {
	return tools.Define(tools.Definition[contentArgs]{
		Name: name, Description: description, Tier: gate.Auto, WorksOn: tools.OnArguments,
		Run: func(_ context.Context, args contentArgs, run tools.Invocation) (tools.Output, error) {
			text, err := decode(args.Content)
			input := asInput(run.ModelText, args.Content)
			return tools.Bounded(func(r *privacy.Redactor) privacy.Clean { return r.DecoderOutput(printable(text), input) }), err
		},
	})
}

// printable quotes data that is not UTF-8, and returns any other as it is.
func printable(data string) string {
	if !utf8.ValidString(data) {
		return "not UTF-8: " + strconv.Quote(data)
	}
	return data
}

func urlDecode(s string) (string, error) {
	text, err := url.QueryUnescape(s)
	if err != nil {
		return "", errors.New("content has a % that two hex digits do not follow; write it as %25")
	}
	return text, nil
}

// base64Decode takes both alphabets, padded or not, as tokens use them all.
func base64Decode(s string) (string, error) {
	standard := strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "").Replace(s)
	text, err := base64.RawStdEncoding.DecodeString(standard)
	if err != nil {
		return "", errors.New("that is not base64; pass the encoded part alone")
	}
	return string(text), nil
}
