package show

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/store"
	"belay/privacy"
)

const (
	maxRows    = 100
	maxHeading = 1500 // bytes that Rows leaves for a heading
)

// Page holds the arguments that choose a page of a result.
type Page struct {
	Count  int `json:"count,omitempty"`
	Offset int `json:"offset,omitempty"`
}

// Check refuses a page that cannot exist.
func (p Page) Check() error {
	if p.Count < 1 || p.Offset < 0 {
		return errors.New("count must be 1 or more, and offset 0 or more")
	}
	return nil
}

// A RowRenderer renders one row of a result, without its line end.
type RowRenderer[T any] func(context.Context, *privacy.Redactor, T) (privacy.Clean, error)

// Rows shows as many rows as fit in a result, or the text none if there are no rows.
// The first row has the given offset, and more says that others follow the last.
func Rows[T any](rows []T, offset int, more bool, none privacy.Clean, render RowRenderer[T]) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		if len(rows) == 0 {
			return none, nil
		}
		var parts []privacy.Clean
		shown := 0
		room := tools.MaxResult - maxHeading
		for _, row := range rows {
			text, err := render(ctx, r, row)
			if err != nil {
				return privacy.Clean{}, err
			}
			text = tools.Clip(text, tools.MaxResult/4)
			room -= len(text.String()) + 1
			if room < 0 {
				break
			}
			parts = append(parts, text, privacy.Fixed("\n"))
			shown++
		}
		if more || shown < len(rows) {
			parts = append(parts, privacy.Format("More from offset %s.\n", privacy.Number(offset+shown)))
		}
		return privacy.Join(parts...), nil
	}}
}

// PageOf shows one page of all the rows.
func PageOf[T any](all []T, p Page, render RowRenderer[T]) tools.Output {
	rows := slices.Clone(OnPage(all, p))
	none := privacy.Format("Nothing from this offset on; there are %s rows", privacy.Number(len(all)))
	if len(all) == 0 {
		none = privacy.Fixed("None found")
	}
	return Rows(rows, p.Offset, p.Offset+len(rows) < len(all), none, render)
}

// OnPage returns the rows that are on a page.
func OnPage[T any](all []T, p Page) []T {
	rest := all[min(p.Offset, len(all)):]
	return rest[:min(len(rest), p.Count, maxRows)]
}

// Matches is one page of the exchanges that a search found.
type Matches struct {
	Page   Page
	Rows   []store.Summary
	More   bool // other matches follow these
	Makers store.Makers
}

// Add adds a row and returns true, unless the page is full.
func (m *Matches) Add(s store.Summary) bool {
	m.More = len(m.Rows) == min(m.Page.Count, maxRows)
	if !m.More {
		m.Rows = append(m.Rows, s)
	}
	return !m.More
}

// Headlines shows a line for each exchange, or the text none.
func (m Matches) Headlines(st *store.Store, none privacy.Clean) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		// A result is rendered again later, when the tester may have deleted some of its exchanges.
		missing, err := st.Exchanges.Missing(ctx, m.Rows)
		if err != nil {
			return privacy.Clean{}, err
		}
		return m.rows(none, func(ctx context.Context, r *privacy.Redactor, s store.Summary) (privacy.Clean, error) {
			if slices.Contains(missing, s.ID) || !summarySuffices(s) {
				x, err := Load(ctx, st, s.ID, r)
				return privacy.Join(x.Headline(r), MadeBy(m.Makers, s.ID, r)), err
			}
			x := Redact(httpmsg.Exchange{ID: s.ID, Target: s.Target, Request: []byte(s.Method + " " + s.Path + " HTTP/1.1\r\n\r\n")}, r)
			return privacy.Join(x.headlineWith(r.Text(responseOutcome(s.Status, s.Type, s.Size))), MadeBy(m.Makers, s.ID, r)), nil
		}).Render(ctx, r)
	}}
}

// MadeBy names an exchange's user, if it has one.
func MadeBy(makers store.Makers, id int64, r *privacy.Redactor) privacy.Clean {
	if makers == nil || makers.NameOfMaker(id) == "" {
		return privacy.Clean{}
	}
	return privacy.Format(" by %s", r.Text(makers.NameOfMaker(id)))
}

func (m Matches) rows(none privacy.Clean, render RowRenderer[store.Summary]) tools.Output {
	if m.Page.Offset > 0 {
		none = privacy.Fixed("Nothing from this offset on; offset 0 is the start")
	}
	return Rows(m.Rows, m.Page.Offset, m.More, none, render)
}

// commonType matches media types that can hold no secret. A summary has its media type in lower case, where the redactor
// would no longer recognise one.
var commonType = lazyregexp.New(`^(|text/(html|plain|css|xml|csv|javascript)|` +
	`application/(json|xml|javascript|x-javascript|pdf|octet-stream|problem\+json)|` +
	`image/(png|jpeg|gif|webp|avif|x-icon|svg\+xml)|font/(woff2?|ttf))$`)

// summarySuffices reports whether a headline can be made without reading the exchange's messages.
func summarySuffices(s store.Summary) bool {
	return RequestLineSuffices(s) && !s.Partial.Response && s.Status != 0 && commonType().MatchString(s.Type)
}

// RequestLineSuffices reports whether a request line can be redacted apart from its exchange. It cannot if a model may
// have written it, if it may end in half a secret, or if it is not text.
func RequestLineSuffices(s store.Summary) bool {
	notText := func(r rune) bool { return r < ' ' || r == unicode.ReplacementChar }
	return s.Source != httpmsg.FromBelay && !s.Partial.Request && !strings.ContainsFunc(s.Path, notText)
}
