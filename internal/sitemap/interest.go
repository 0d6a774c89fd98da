package sitemap

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"belay/internal/sitemap/mention"
)

// Each word of these lists has a space on both sides.
const (
	// sensitiveWords are where flaws tend to matter most.
	sensitiveWords = " admin account auth authorize login password passwd reset token key secret session oauth sso user member " +
		"role permission invite setting config debug internal upload import export download file attachment backup hook webhook " +
		"payment pay invoice order transfer billing checkout exec migrate collaborator email "
	// sinkWords name the inputs that tend to reach a query, a file or another address.
	sinkWords = " q query search filter sort order id uid url uri redirect next return callback path file filename template " +
		"cmd command role admin "
	// ambientWords end the addresses that a page asks for by itself.
	ambientWords = " avatar gravatar favicon heartbeat keepalive ping healthz health livez readyz poll beacon collect telemetry "
)

// wordsOf returns the words of a name or a path in lower case and in the singular, each between spaces.
func wordsOf(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		words = append(words, " "+strings.TrimSuffix(word, "s")+" ")
	}
	return words
}

func countListed(list string, words []string) (count int) {
	for _, word := range words {
		if strings.Contains(list, word) {
			count++
		}
	}
	return count
}

// rate works out what the entry's place in the order depends on. How often it was seen is no part of that.
func (d *draft) rate() {
	isDescribed := d.Mention.Kind == mention.OpenAPI || d.Mention.Kind == mention.Form // so a 404 may be for its values alone
	d.Missing = !isDescribed && slices.Equal(d.Statuses, []int{http.StatusNotFound})
	d.Background = d.isBackground()
	sinks := 0
	for _, f := range d.Fields {
		sinks += countListed(sinkWords, wordsOf(f.Name))
	}
	sensitive := countListed(sensitiveWords, wordsOf(d.Template+" "+d.Operation))
	d.interest = min(len(d.Fields), 3) + 2*min(sinks, 1) + 2*min(sensitive, 2) + 2*min(strings.Count(d.Template, "{"), 1)
	isQuery := strings.HasPrefix(d.Operation, "query ")
	if !isQuery && !slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodOptions}, d.Method) {
		d.interest += 3
	}
	if slices.ContainsFunc(d.captured, func(v visit) bool { return v.Traits&isData != 0 }) {
		d.interest++
	}
	if slices.ContainsFunc(d.captured, func(v visit) bool { return v.Status == http.StatusForbidden || v.Status >= 500 }) {
		d.interest += 2
	}
}

func (d *draft) isBackground() bool {
	if d.Method == http.MethodOptions && d.Source == Traffic || d.IsStatic() {
		return true
	}
	name := cmp.Or(d.Operation, lastName(d.Template))
	words := wordsOf(name)
	isAvatarUpload := !isRead(d.Method) && strings.Contains(strings.ToLower(name), "avatar")
	takesAddress := slices.ContainsFunc(d.Fields, func(f Field) bool { return containsAny(f.Name, "host", "ip", "addr", "target") })
	if len(words) > 0 && strings.Contains(ambientWords, words[len(words)-1]) && !isAvatarUpload && !takesAddress {
		return true
	}
	return isRead(d.Method) && countListed(sensitiveWords, words) == 0 && (d.onlyServesMedia() || d.beats())
}

// onlyServesMedia reports whether all the answers but redirects were images, fonts or streams of events.
func (d *draft) onlyServesMedia() bool {
	isMedia := func(v visit) bool { return v.Traits&isAmbient != 0 }
	isOther := func(v visit) bool { return !isMedia(v) && v.Status/100 != 3 && v.Status != 0 }
	return slices.ContainsFunc(d.captured, isMedia) && !slices.ContainsFunc(d.captured, isOther)
}

// beats reports whether one request with no input was made again and again, and always got the same few bytes of data.
func (d *draft) beats() bool {
	const often = 30
	if len(d.captured) < often || d.captured[0].Traits&(isSmall|hasInputs) != isSmall || strings.Contains(d.Template, "{") {
		return false
	}
	return !slices.ContainsFunc(d.captured, func(v visit) bool { return v.Print != d.captured[0].Print })
}

// lastName returns the last segment of a template that is no placeholder.
func lastName(template string) (name string) {
	for segment := range strings.SplitSeq(template, "/") {
		if segment != "" && !strings.HasPrefix(segment, "{") {
			name = segment
		}
	}
	return name
}

// LastName returns a word of the endpoint that the response which names it must spell out.
func (e Entry) LastName() string {
	if e.Operation != "" {
		return e.Operation[strings.LastIndexAny(e.Operation, " =")+1:]
	}
	path, _, _ := strings.Cut(e.Template, "?")
	return lastName(path)
}

// tier puts what was visited before what was not, then what does not exist, and the background last.
func (d *draft) tier() int {
	switch {
	case d.Background:
		return 3
	case d.Missing:
		return 2
	case d.captured == nil: // it stays in its place when the tester tries it
		return 1
	}
	return 0
}

func byInterest(a, b *draft) int {
	if order := cmp.Or(a.tier()-b.tier(), b.interest-a.interest); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Template, b.Template), cmp.Compare(a.Method, b.Method), cmp.Compare(a.Operation, b.Operation),
		int(a.Example()-b.Example()))
}
