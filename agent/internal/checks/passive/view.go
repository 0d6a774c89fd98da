package passive

import (
	"net/url"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/readable"
	"belay/privacy"
)

const (
	// maxView is the most bytes that show one exchange.
	maxView = 12_000
	// framePages is how many pages show what a site repeats. Larger ones would cost too much to redact again.
	framePages, largestFramePage = 4, 400 << 10
)

// view returns the reading view of the entry's exchange in at most size bytes. If that cuts a page's text, the page's last
// bytes follow, because errors are often there.
func (m *batchEntry) view(size int, otherPages func() []privacy.Clean) privacy.Clean {
	const endRoom = 300
	request, response := m.messages[0], m.messages[1]
	x := readable.Exchange{
		URL: m.url, Request: request, Response: response, OtherPages: otherPages,
		Sent: &readable.Sent{Base: withoutInput(request, response)},
	}
	view := readable.View(x, readable.Options{Size: size})
	if !strings.Contains(view.String(), "part=text from=") {
		return view
	}
	from, _ := privacy.WholeStandIns([]byte(response.String()), max(0, len(response.String())-endRoom), 0)
	end := privacy.Format("\nbelay: the page ends with\n%s", response.Slice(from, len(response.String())))
	return privacy.Join(readable.View(x, readable.Options{Size: max(size-len(end.String()), readable.MinSize)}), end)
}

// withoutInput returns a request without what a user may have typed into it. A view takes that for a model's edit, and
// keeps the markup around it where it comes back. A plain word that is all over the response is no such input.
func withoutInput(request, response privacy.Clean) string {
	const mostEchoes, markup = 8, `<>"'{`
	m, answer := httpmsg.Parse(request.Searchable()), string(response.Searchable())
	path, _, _ := strings.Cut(m.Path(), "?")
	segments := slices.DeleteFunc(strings.Split(path, "/"), func(segment string) bool {
		return strings.ContainsAny(httpmsg.Unescape(segment, false), markup)
	})
	var common []string
	for p := range m.Params() {
		const mostParams = 100
		if len(common) < mostParams && !strings.ContainsAny(p.Value, markup) && strings.Count(answer, p.Value) > mostEchoes {
			common = append(common, "p="+url.QueryEscape(p.Value))
		}
	}
	_, headers, _ := strings.Cut(string(m.Head), "\n")
	return "GET " + strings.Join(segments, "/") + "?" + strings.Join(common, "&") + " HTTP/1.1\r\n" + headers
}

// notePage remembers a page that the model has read. What later pages repeat of it can be folded, and is still read once.
func (h *hostFacts) notePage(m *batchEntry) {
	if strings.Contains(m.Type, "html") && m.Size > 0 && m.Size <= largestFramePage {
		h.pages = append(h.pages[max(0, len(h.pages)+1-framePages):], m.ID)
	}
}
