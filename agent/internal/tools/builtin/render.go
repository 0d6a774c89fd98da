package builtin

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

const (
	maxLine       = 300
	maxHeading    = 1500
	snippetMargin = 60
	maxMatches    = 1000
)

// A redacted exchange is all that a tool may show or search of one.
type redacted struct {
	httpmsg.Exchange
	url, request, response privacy.Clean
}

func redact(x httpmsg.Exchange, r *privacy.Redactor) redacted {
	url, request, response := r.Exchange(x)
	return redacted{x, url, request, response}
}

func (e Env) redacted(ctx context.Context, id int64, r *privacy.Redactor) (redacted, error) {
	x, err := e.Store.Exchanges.Get(ctx, id)
	return redact(x, r), err
}

func (x redacted) method() privacy.Clean {
	line, _, _ := strings.Cut(x.request.String(), "\n")
	return x.request.Slice(0, len(httpmsg.Parse([]byte(line)).Method()))
}

// pathStart returns where the path begins in a URL.
func pathStart(url string) int {
	_, rest, _ := strings.Cut(url, "://")
	return len(url) - len(rest) + strings.IndexByte(rest+"/", '/')
}

func (x redacted) origin() privacy.Clean {
	return tools.Clip(x.url.Slice(0, pathStart(x.url.String())), maxLine)
}

// mishap is what belay noted of the answer to a request that it sent.
func (x redacted) mishap(r *privacy.Redactor) privacy.Clean {
	if x.Source != httpmsg.FromBelay || x.Note == "" {
		return privacy.Clean{}
	}
	return privacy.Join(privacy.Fixed("\nbelay: "), tools.Clip(r.Text(x.Note), maxLine))
}

// gaps says what the capture lacks, which the messages themselves do not show.
func (x redacted) gaps() privacy.Clean {
	var lines []privacy.Clean
	switch {
	case !x.Partial.Request:
	case httpmsg.Parse(x.Request).LacksBody():
		lines = append(lines, privacy.Fixed("\nbelay: the request had a body, which is missing from the capture; it cannot be replayed"))
	default:
		lines = append(lines, privacy.Fixed("\nbelay: the request was cut or altered in the capture; it cannot be replayed"))
	}
	switch {
	case !x.Partial.Response:
	case httpmsg.Parse(x.Response).LacksBody():
		lines = append(lines, privacy.Fixed("\nbelay: the response's body is missing from the capture; do not take it for empty"))
	default:
		lines = append(lines, privacy.Fixed("\nbelay: the response was cut or altered in the capture"))
	}
	if x.Stripped {
		lines = append(lines, privacy.Fixed("\nbelay: "+httpmsg.StrippedRemark))
	}
	return privacy.Join(lines...)
}

// A rowRenderer renders one row of a result, without its line end.
type rowRenderer[T any] func(context.Context, *privacy.Redactor, T) (privacy.Clean, error)

// rowsOf shows as many rows as fit in a result. They start at an offset, and more may follow them.
func rowsOf[T any](rows []T, offset int, more bool, none privacy.Clean, render rowRenderer[T]) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		if len(rows) == 0 {
			return none, nil
		}
		var parts []privacy.Clean
		shown, room := 0, tools.MaxResult-maxHeading
		for _, row := range rows {
			text, err := render(ctx, r, row)
			if err != nil {
				return privacy.Clean{}, err
			}
			text = tools.Clip(text, tools.MaxResult/4)
			if room -= len(text.String()) + 1; room < 0 {
				break
			}
			parts, shown = append(parts, text, privacy.Fixed("\n")), shown+1
		}
		if more || shown < len(rows) {
			parts = append(parts, privacy.Fixed("More from offset "), privacy.Number(offset+shown), privacy.Fixed(".\n"))
		}
		return privacy.Join(parts...), nil
	}}
}

// pageOf is rowsOf for one page of all the rows.
func pageOf[T any](all []T, p page, render rowRenderer[T]) tools.Output {
	rows := slices.Clone(onPage(all, p))
	none := privacy.Join(privacy.Fixed("Nothing from this offset on; there are "), privacy.Number(len(all)), privacy.Fixed(" rows"))
	if len(all) == 0 {
		none = privacy.Fixed("None found")
	}
	return rowsOf(rows, p.Offset, p.Offset+len(rows) < len(all), none, render)
}

func onPage[T any](all []T, p page) []T {
	rest := all[min(p.Offset, len(all)):]
	return rest[:min(len(rest), p.Count, maxRows)]
}

// list shows a line for each exchange, with what detail, if set, adds to it.
func (e Env) list(f found, none privacy.Clean, detail func(redacted) privacy.Clean) tools.Output {
	if f.offset > 0 {
		none = privacy.Fixed("Nothing from this offset on; offset 0 is the start")
	}
	if detail == nil {
		return e.headlines(f, none)
	}
	return rowsOf(f.rows, f.offset, f.more, none, func(ctx context.Context, r *privacy.Redactor, s store.Summary) (privacy.Clean, error) {
		x, err := e.redacted(ctx, s.ID, r)
		return privacy.Join(x.headline(r), detail(x)), err
	})
}

// snippet shows the first match after an offset, within its line.
func snippet(message privacy.Clean, from int, pattern filter.Pattern) privacy.Clean {
	text := message.Searchable()[from:]
	matches := pattern.Find(text, maxMatches)
	if len(matches) == 0 {
		return privacy.Clean{} // it matched under an earlier mode
	}
	at := matches[0][0]
	start := max(at-snippetMargin, bytes.LastIndexByte(text[:at], '\n')+1)
	line, _, _ := bytes.Cut(text[start:min(len(text), matches[0][1]+snippetMargin, start+maxLine)], []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	return privacy.Join(privacy.Fixed(" matches="), privacy.Number(len(matches)), privacy.Fixed("\n  "), message.Slice(from+start, len(line)))
}

// slice shows part of an exchange: the request, then the response. Offsets
// count bytes of the redacted text.
func (e Env) slice(id int64, offset, length int) tools.Output {
	return tools.Output{Exchanges: []int64{id}, Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		shown, err := e.redacted(ctx, id, r)
		if err != nil {
			return privacy.Clean{}, err
		}
		head := privacy.Join(shown.headline(r), shown.gaps(), shown.mishap(r), annotation(shown.Exchange, r))
		whole := privacy.Join(shown.request, gapAfter(shown.request), shown.response)
		size := len(whole.String())
		var rest privacy.Clean
		switch {
		case offset >= size:
			rest = privacy.Join(privacy.Fixed("[the exchange has only "), privacy.Number(size), privacy.Fixed(" bytes]"))
		case length < size-offset:
			rest = privacy.Join(privacy.Fixed("\n["), privacy.Number(length), privacy.Fixed(" of "), privacy.Number(size),
				privacy.Fixed(" bytes; exchange_get with offset "), privacy.Number(offset+length), privacy.Fixed(" reads on]"))
		}
		return privacy.Join(head, privacy.Fixed("\n"), whole.Slice(min(offset, size), length), rest), nil
	}}
}

func gapAfter(request privacy.Clean) privacy.Clean {
	if strings.HasSuffix(request.String(), "\n") {
		return privacy.Clean{}
	}
	return privacy.Fixed("\n\n")
}
