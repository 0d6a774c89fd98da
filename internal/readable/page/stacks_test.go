package page_test

import (
	"testing"

	"belay/internal/readable/page"
)

func TestNothingLooksOtherThanItIs(t *testing.T) {
	for _, c := range [][2]string{
		{`<p>Found <zq1 a=b> in <my-list>it</my-list>`, "| Found <zq1 a=b> in it\n"},
		{`<input name=q value="&quot; onfocus=&quot;a">`, `text q="&quot; onfocus=&quot;a"`},
		{`<input name=q value="{&quot;a&quot;: 1}">`, `text q="{"a": 1}"`},
		{`<form method=post><input name=a><input type=hid`, "(the page ends inside it, so fields may be missing)"},
		{`<form method=post><input name=a></body>`, "1. POST (no action) @0: text a"},
		{`<input name=a disabled>`, "text a disabled"},
		{`<input type=hidden id=isAdmin value=false>`, `hidden id=isAdmin "false"`},
		{`<input v-model=a.b><input formControlName=role>`, "text v-model=a.b; text formControlName=role"},
		{`<div ng-app><p v-html=comment>`, "- ng-app\n- v-html=comment\n"},
		{`<script src=//cdn.test/a.js integrity=sha384-a></script>`, "- //cdn.test/a.js integrity\n"},
		{`<iframe src=/a sandbox=allow-forms></iframe><iframe src=/a></iframe>`, "/a sandbox=allow-forms\n- iframe src=/a\n"},
		{`<object><param name=config value=/a.xml></object>`, "- param config=/a.xml"},
		{`<meta name=referrer content=unsafe-url>`, "- meta referrer=unsafe-url"},
		{`<script type=text/x-template><form action=/a></script>`, "(has a form @29)"},
		{`<p class="hidden md:block">a<p class="d-none d-lg-flex">b<p class="hidden md:p-2">c`, "| a\n| b\n~ c\n"},
		{`<turbo-stream><template><p>Saved</template></turbo-stream>`, "| Saved\n"},
		{`<p><span hidden>a</span>, b`, "~ a\n| , b\n"},
		{`<p><span hidden>a<p>b`, "~ a\n| b\n"},
		{`<table><tr><td><a href=/a>a<td><font><a href=/b>b<tr><td>c</table>`, "| a →/a | b →/b\n| c\n"},
		{`<ul><li hidden>a<ul><li>b</ul><li><b>c<li>d`, "~ - a\n~ - b\n| - c\n| - d\n"},
	} {
		shows(t, viewOf(t, c[0], page.Options{}), c[1])
	}
}

func TestAnAttributeThatHTMLDoesNotDefineIsData(t *testing.T) {
	view := viewOf(t, `<input name=q value="" zq5="" autofocus aria-busy=true><user-card :is-admin=false class=a>`,
		page.Options{Part: page.Data})
	shows(t, view, "Data:\n- zq5\n- :is-admin=false\n")
	lacks(t, view, "autofocus", "aria", "class")
}

func TestALongTextKeepsItsEnd(t *testing.T) {
	markup := "<table>" + numbered(500, "<tr><td><font><a href=/u/%[1]d>user %[1]d") + "</table><p>Error near the quote"
	shows(t, viewOf(t, markup, page.Options{Budget: 4000}), "more lines: part text from ",
		"| user 500 →/u/500\n| Error near the quote\n")
}

func TestATokenThatEachPageHasIsNotFolded(t *testing.T) {
	const head = `<meta name=csrf-token content=abc><meta name=generator content=Shop>`
	r := plainRedactor(t)
	frame := page.LearnFrame(r.Text(head+"<title>a</title><p>one"), r.Text(head+"<title>b</title><p>two"))
	view := viewOf(t, head+"<title>c</title><p>three", page.Options{Frame: frame})
	shows(t, view, "- meta csrf-token=abc")
	lacks(t, view, "generator")
}
