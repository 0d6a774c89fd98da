package clipboard

import (
	"context"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/httpmsg"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// twoRequests holds a whole request with the id 1, and a partial one with any other.
type twoRequests struct{}

func (twoRequests) Get(_ context.Context, id int64) (httpmsg.Exchange, error) {
	x := httpmsg.Exchange{Request: []byte("GET /\x1b HTTP/1.1\r\n\r\n")}
	x.Partial.Request = id != 1
	return x, nil
}

func TestACopyIsWholeOrNothing(t *testing.T) {
	var terminal strings.Builder
	c := Clipboard{Terminal: &terminal, Exchanges: twoRequests{}}
	refusal := c.CopyRequests(t.Context(), ui.CopyRequests{IDs: []int64{1, 2}})
	uitest.Holds(t, string(refusal), "not copied: the request of #2 is partial")
	uitest.Holds(t, string(c.Copy(t.Context(), ui.Copy{Text: strings.Repeat("x", maxCopied+1)})), "not copied: it is over 8 MiB")
	uitest.Holds(t, string(c.CopyRequests(t.Context(), ui.CopyRequests{IDs: []int64{1}})), "paste with care", "request sent")
	if got := terminal.String(); got != ansi.SetSystemClipboard("GET /\x1b HTTP/1.1\r\n\r\n") {
		t.Errorf("the terminal got %q", got)
	}
}
