package madeup

import (
	"bufio"
	"fmt"
	"io"
)

// A Body is a kind of large response.
type Body struct {
	Name                  string
	mediaType, start, end string
	plain, secret         func(dice) string // the pieces that it is made of
	period                int               // one piece in so many is a secret one
}

// Bodies returns three kinds that hold a secret every few kB, and json-dense, in which one short pair in four is a secret.
func Bodies() []Body {
	secretPair := func(d dice) string { return fmt.Sprintf("%q:%q,", d.oneOf("token", "password", "api_key"), d.hex(16)) }
	return []Body{
		{
			Name: "json-typical", mediaType: jsonType, start: "[", end: "{}]", period: 10,
			plain:  func(d dice) string { return d.record() + "," },
			secret: func(d dice) string { return fmt.Sprintf(`{"access_token":%q},`, d.secret()) },
		},
		{
			Name: "html", mediaType: htmlType, start: "<!doctype html>\n<body>", end: "</body>", period: 10,
			plain: dice.section, secret: dice.form,
		},
		{
			Name: "js", mediaType: scriptType, period: 16,
			plain:  dice.function,
			secret: func(d dice) string { return fmt.Sprintf("var %sConfig={apiKey:%q};", d.word(), d.secret()) },
		},
		{
			Name: "json-dense", mediaType: jsonType, start: "{", end: `"last":true}`, period: 4,
			plain:  func(d dice) string { return fmt.Sprintf("%q:%q,", d.word(), d.word()) },
			secret: secretPair,
		},
	}
}

// Write writes one raw response, whose body has at least size bytes.
func (b Body) Write(w io.Writer, size int) error {
	d, out := newDice(1), bufio.NewWriter(w)
	_, _ = fmt.Fprintf(out, "HTTP/1.1 200 OK\r\nContent-Type: %s\r\n\r\n%s", b.mediaType, b.start) // Flush reports it
	for written, i := 0, 1; written < size; i++ {
		next := b.plain
		if i%b.period == 0 {
			next = b.secret
		}
		piece := next(d)
		_, _ = out.WriteString(piece)
		written += len(piece)
	}
	_, _ = out.WriteString(b.end)
	return out.Flush()
}
