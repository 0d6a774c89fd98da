package text

import (
	"cmp"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/privacy"
)

const (
	maxRandom       = 4000 // characters, of up to four bytes
	maxDecompressed = 1 << 20
)

type randomArgs struct {
	Length       int    `json:"length"`
	CharacterSet string `json:"characterSet,omitempty"`
}

type hashArgs struct {
	Content   string `json:"content"`
	Algorithm string `json:"algorithm"`
}

type jwtArgs struct {
	Token string `json:"token"`
}

type decodeAsArgs struct {
	Base64   string `json:"base64"`
	Encoding string `json:"encoding"`
	Offset   int    `json:"offset,omitempty"`
}

func valueTools() []tools.Tool {
	return []tools.Tool{
		define(privacy.Fixed("random_string"),
			privacy.Fixed("Make a random string from the characters in characterSet, by default letters and digits."),
			revealingNothing(randomString)),
		define(privacy.Fixed("hash_compute"),
			privacy.Fixed("Hash text with MD5, SHA-1, SHA-256 or SHA-512."),
			hashOf),
		define(privacy.Fixed("jwt_decode"),
			privacy.Fixed("Decode a JWT without checking its signature."),
			decodeJWT),
		define(privacy.Fixed("decode_as"),
			privacy.Fixed("Decode base64, then decompress it. encoding: gzip, deflate, brotli, identity or raw."),
			decodeAs),
	}
}

func randomString(args randomArgs) (string, error) {
	if args.Length < 1 || args.Length > maxRandom {
		return "", fmt.Errorf("length must be between 1 and %d", maxRandom)
	}
	set := []rune(cmp.Or(args.CharacterSet, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"))
	made := make([]rune, args.Length)
	for i := range made {
		made[i] = set[rand.N(len(set))]
	}
	return string(made), nil
}

func hashOf(args hashArgs, _ privacy.ModelText) (tools.Rendering, error) {
	spellings := strings.NewReplacer("sha2-", "sha", "sha-2-", "sha", "-", "", "_", "", " ", "")
	name := spellings.Replace(strings.ToLower(args.Algorithm))
	algorithms := map[string]crypto.Hash{
		"md5": crypto.MD5, "sha": crypto.SHA1, "sha1": crypto.SHA1, "sha256": crypto.SHA256, "sha512": crypto.SHA512,
	}
	algorithm, found := algorithms[name]
	if !found {
		return nil, errors.New("algorithm must be MD5, SHA-1, SHA-256 or SHA-512")
	}
	text := privacy.Digest(algorithm, args.Content)
	if marker().MatchString(args.Content) {
		text = privacy.Join(text, privacy.Fixed("\nThis is the hash of the marker as written, not of what it stands for."))
	}
	return func(*privacy.Redactor) privacy.Clean { return text }, nil
}

func decodeJWT(args jwtArgs, call privacy.ModelText) (tools.Rendering, error) {
	if marker().MatchString(args.Token) {
		return nil, errors.New("a marker cannot be decoded; the legend gives its JWT's algorithm and claim names, " +
			"and exchange_replay can edit the claims")
	}
	words := strings.Fields(" . " + args.Token) // the token is the last word, as a scheme such as Bearer may come first
	parts := strings.Split(strings.Trim(words[len(words)-1], `"'`), ".")
	header, err := base64Decode(parts[0])
	if len(parts) < 2 || err != nil || !json.Valid([]byte(header)) {
		return nil, errors.New("invalid JWT: it is not a JSON header and a payload in base64, joined by dots; pass the whole of it")
	}
	payload, rest := "(encrypted)", ""
	if len(parts) != 5 {
		payload, err = base64Decode(parts[1])
		if err != nil {
			return nil, errors.New("invalid JWT: its payload is not base64; pass the whole of it")
		}
		rest = "\nsignature=" + strings.Join(parts[2:], ".")
	}
	input := call.EncodedInput(strings.Join(parts, "."))
	return func(r *privacy.Redactor) privacy.Clean {
		return privacy.Format("header=%s\npayload=%s%s",
			r.DecoderOutput(printable(header), input), r.DecoderOutput(printable(payload), input), r.FromArguments(rest, call))
	}, nil
}

// decodeAs uncovers text that the redactor could not see into, so its result is checked for hosts and likely secrets too.
func decodeAs(args decodeAsArgs, call privacy.ModelText) (tools.Rendering, error) {
	if args.Offset < 0 {
		return nil, errors.New("offset must be 0 or more")
	}
	compressed, err := base64Decode(httpmsg.Unescape(args.Base64, false))
	if err != nil {
		return nil, err
	}
	text, err := decompress(strings.ToLower(strings.TrimSpace(args.Encoding)), compressed)
	input := call.EncodedInput(args.Base64)
	return func(r *privacy.Redactor) privacy.Clean {
		whole := r.OutputWithUniformStandIns(printable(text), call.Mode(), input)
		return tools.Part(whole, args.Offset, func(size, next privacy.Clean) (pastEnd, readOn privacy.Clean) {
			return privacy.Format("[the text has only %s bytes]", size),
				privacy.Format("\n[cut, of %s bytes; decode_as with offset %s reads on]", size, next)
		})
	}, err
}

func decompress(encoding, compressed string) (string, error) {
	switch encoding {
	case "identity", "raw":
		return compressed, nil
	case "brotli":
		encoding = "br"
	case "gzip", "deflate", "br", "zstd":
	default:
		return "", errors.New("encoding must be gzip, deflate, brotli, identity or raw")
	}
	text, err := httpmsg.Decompress(encoding, []byte(compressed), maxDecompressed)
	switch {
	case errors.Is(err, httpmsg.ErrTooLarge):
		return "", errors.New("the data decompresses past this tool's 1 MiB limit; exchange_get reads a stored body in slices")
	case err != nil || string(text) == compressed:
		return "", fmt.Errorf("the data is not %s, or is cut; try another encoding", encoding)
	}
	return string(text), nil
}
