package rules

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"belay/agent/internal/backend"
	"belay/internal/lazyregexp"
	"belay/internal/store"
)

// The rules know what a question is about by these words. The saved prompts begin with some of them.
var (
	namesFinding  = lazyregexp.New(`(?i)(?:^|[\s(,;])(?:@?f|finding )(\d{1,18})\b`)
	namesExchange = lazyregexp.New(`\B#(\d{1,18})\b`)

	asksToExplain = lazyregexp.New(`(?i)^(?:@\w+\s+)*explain\b`)
	asksToWriteUp = lazyregexp.New(`(?i)^(?:@\w+\s+)*write (?:it |this )?up\b`)
	asksForIdeas  = lazyregexp.New(`(?i)^(?:@\w+\s+)*give access-control\b`)
	asksForFlaws  = lazyregexp.New(`(?i)^(?:@\w+\s+)*find flaws\b`)

	asksForHelp   = lazyregexp.New(`(?i)^\W*$|^\W*(?:help|hi|hello|hey)\W*$|\b(?:can you do|who are you|how does (?:this|it))\b`)
	asksForReport = lazyregexp.New(`(?i)\b(?:report|write[ -]?up)\b`)
	asksForAccess = lazyregexp.New(`(?i)\b(?:access|idor|bola|authori[sz]ation|permissions?|who can)\b`)
	asksForUsers  = lazyregexp.New(`(?i)\b(?:users|accounts|logged in)\b`)
	asksForNext   = lazyregexp.New(`(?i)\b(?:next|now|more|else|again|go on|continue)\b`)
	asksForLeads  = lazyregexp.New(`(?i)\b(?:look|start|begin|find|found|anything|summar|` +
		`flaw|bug|vulnerab|issue|wrong|interesting|test|scan|check|safe|secure)`)
)

const help = "I am belay's built-in rules, not a model, so I know only a few questions:\n\n" +
	"- **what should I look at?** The gravest findings, and the next test.\n" +
	"- **who can read what?** A test of access between users.\n" +
	"- **what is #12?** One exchange, and how to test it.\n" +
	"- **what is f3?** One finding, and its fix.\n" +
	"- **write the report** What it would hold.\n\n" +
	"I send nothing until you approve a card. `/help` lists the keys and commands, and `/backend` picks a model."

// answerQuestion answers what the tester has just typed.
func (r responder) answerQuestion(ctx context.Context) (backend.Reply, error) {
	typed, attached := r.lastMessage().Typed.String(), r.lastMessage().Attached
	switch {
	case namesFinding().MatchString(typed):
		text, err := r.describeFinding(ctx, firstID(namesFinding(), typed))
		return backend.Reply{Text: text}, err
	case len(attached) > 0:
		return r.answerAttached(ctx, typed, attached)
	case namesExchange().MatchString(typed):
		return r.proposeRead(ctx, firstID(namesExchange(), typed))
	case asksForHelp().MatchString(typed):
		return backend.Reply{Text: help}, nil
	}
	s, err := r.survey(ctx)
	switch {
	case err != nil:
		return backend.Reply{}, err
	case s.exchanges == 0:
		return r.explainNoTraffic(ctx)
	case asksForReport().MatchString(typed):
		return backend.Reply{Text: s.reportOffer()}, nil
	case asksForAccess().MatchString(typed):
		return r.answerAccess(ctx, s)
	case asksForUsers().MatchString(typed):
		return backend.Reply{Text: s.userList(r.out)}, nil
	}
	next, err := r.proposeNext(ctx, s)
	switch {
	case asksForNext().MatchString(typed) && len(r.request.Messages) > 1: // the chat has the list already
		return after(s.verdict(), next), err
	case asksForNext().MatchString(typed) || asksForLeads().MatchString(typed):
		return after(s.overview(r.out), next), err
	}
	const cannot = "With no model I cannot answer that; `help` lists what I can. This is where the test stands:"
	return after(cannot+"\n\n"+s.overview(r.out), next), err
}

func (r responder) answerAttached(ctx context.Context, typed string, ids []int64) (backend.Reply, error) {
	describe, onlyDescribe := explain, true
	switch {
	case asksToWriteUp().MatchString(typed):
		describe = writeUp
	case asksForIdeas().MatchString(typed):
		describe = accessIdeas
	case asksForFlaws().MatchString(typed):
		describe, onlyDescribe = listFlaws, false
	default:
		onlyDescribe = asksToExplain().MatchString(typed)
	}
	text, err := r.describeExchanges(ctx, ids, describe)
	if err != nil || onlyDescribe {
		return backend.Reply{Text: text}, err
	}
	test, err := r.proposeTestOf(ctx, ids[:min(len(ids), maxDescribed)]...)
	return after(text, test), err
}

// proposeRead asks to read an exchange that the tester has named but not attached, as a model must.
func (r responder) proposeRead(ctx context.Context, id int64) (backend.Reply, error) {
	_, err := r.store.Exchanges.Get(ctx, id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return backend.Reply{Text: fmt.Sprintf("There is no exchange %d. The history lists them all.", id)}, nil
	case err != nil:
		return backend.Reply{}, err
	case !r.isOffered(readTool):
		return backend.Reply{Text: fmt.Sprintf("I cannot read #%d with my tools switched off. `@%[1]d` attaches it.", id)}, nil
	}
	return backend.Reply{
		Text: fmt.Sprintf("I will read #%d first.", id), Calls: []backend.Call{newCall(readTool, map[string]any{"id": id})},
	}, nil
}

func (r responder) explainNoTraffic(ctx context.Context) (backend.Reply, error) {
	stored, err := r.store.Exchanges.Count(ctx)
	if stored > 0 {
		return backend.Reply{
			Text: "**None of the traffic is in scope.** `/scope` shows the rules, and `/scope add URL` adds the application.",
		}, err
	}
	return backend.Reply{Text: "**There is no traffic to look at yet.** Browse the application through Burp, as two users if you " +
		"can, or type `/import FILE` for a HAR file or Burp's export. `belay --demo` has a shop to practise on."}, err
}

func firstID(pattern *regexp.Regexp, text string) int64 {
	id, _ := strconv.ParseInt(pattern.FindStringSubmatch(text)[1], 10, 64) // 18 digits always fit
	return id
}
