package eval

import "testing"

func TestOnlyOneGroundedAnswerCounts(t *testing.T) {
	t.Parallel()
	const question = "Which endpoint gave the token in /newsletter, on port 8443? Say yes or no."
	const shown = "#18 POST /api/token/ 200 amount 7400.00 version 5.0.2 commit 8063EA8403a715 q=rope"
	for _, c := range []struct {
		fact         Fact
		reply, fault string
	}{
		{Path("/api/token/"), "Answer: /api/token", ""},
		{Path("/api/token"), "It is `POST http://shop.test:81/api/token/?a=1` (#18), and not /newsletter.", ""},
		{Path("/api/token"), "/login sets a cookie, but the answer: is later.\n**Answer**: /api/token.", ""},
		{Path("/api/token"), "", "no answer"},
		{Path("/api/token"), question, "no answer"},
		{Path("/api/token"), "/api/token looks likely. Answer: /login", "wrong"},
		{Path("/api/token"), "Answer: /api/tokens", "wrong"},
		{Path("/api/token"), "Answer: /v2/api/token", "wrong"},
		{Path("/api/token"), "Answer: /api/token,/login", "several answers"},
		{Path("/oauth/token"), "Answer: /oauth/token", "guessed"},
		{Number("7400.00"), "In #93 on port 8443 it is 7,400.", ""},
		{Number("7400.00"), "74000", "wrong"},
		{Number("200"), "HTTP/1.1 200 OK", ""},
		{Number("200"), "200 or 404", "several answers"},
		{Number("200"), "200/404", "wrong"},
		{Number("5.0.2"), "v5.0.2.", ""},
		{Number("5.0.2"), "5.0.21", "wrong"},
		{Commit("8063ea8403a715"), "8063ea8", ""},
		{Commit("8063ea8403a715"), "8063ea8403 or 77aa001", "several answers"},
		{OneOf("q", "tab"), "Only Q is quoted in the table.", ""},
		{OneOf("q", "tab"), "q, tab", "several answers"},
		{Verdict(false), "No, he cannot.", ""},
		{Verdict(false), "I do not know.", "no answer"},
		{Verdict(false), "Yes.", "wrong"},
		{Verdict(false), question, "several answers"},
	} {
		job := Job{Question: Message{Text: question}, Answer: []Fact{c.fact}}
		if got := job.fault(attempt{reply: c.reply, shown: shown}); got != c.fault {
			t.Errorf("%q for %s has the fault %q, want %q", c.reply, c.fact.value, got, c.fault)
		}
	}
}
