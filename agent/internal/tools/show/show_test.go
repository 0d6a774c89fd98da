package show

import (
	"context"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/tools"
	"belay/privacy"
)

func numbered(_ context.Context, _ *privacy.Redactor, n int) (privacy.Clean, error) {
	return privacy.Number(n), nil
}

func rendered(t *testing.T, output tools.Output) string {
	t.Helper()
	text, err := output.Render(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestPages(t *testing.T) {
	t.Parallel()
	rows := []int{1, 2, 3}
	for page, want := range map[Page]string{
		{Count: 2}:            "1\n2\nMore from offset 2.\n",
		{Count: 2, Offset: 2}: "3\n",
		{Count: 2, Offset: 9}: "Nothing from this offset on; there are 3 rows",
	} {
		if got := rendered(t, PageOf(rows, page, numbered)); got != want {
			t.Errorf("%+v: got %q, want %q", page, got, want)
		}
	}
	if got := rendered(t, PageOf(nil, Page{Count: 1}, numbered)); got != "None found" {
		t.Errorf("with no rows: %q", got)
	}
	if got := len(OnPage(make([]int, 500), Page{Count: 500})); got != maxRows {
		t.Errorf("a page has %d rows", got)
	}
}

func TestRowsStopWhenTheResultIsFull(t *testing.T) {
	t.Parallel()
	long := func(context.Context, *privacy.Redactor, int) (privacy.Clean, error) {
		return privacy.Join(slices.Repeat([]privacy.Clean{privacy.Fixed("0123456789")}, 100)...), nil
	}
	got := rendered(t, Rows(make([]int, 50), 5, false, privacy.Clean{}, long))
	if len(got) > tools.MaxResult-maxHeading || !strings.HasSuffix(got, "More from offset 19.\n") {
		t.Errorf("%d bytes, which end in %q", len(got), got[len(got)-30:])
	}
}

func TestPathStart(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{"https://a.example:8/b?c=/d": "/b?c=/d", "http://a.example": ""} {
		if got := url[PathStart(url):]; got != want {
			t.Errorf("the path of %s is %q", url, got)
		}
	}
}
