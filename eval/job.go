// Package eval measures how well a model works through belay. It is no part of the binary, and CONTRIBUTING.md says how
// to run it.
//
// An [Application] is a running site with a capture and some jobs. A [Player] puts one [Job] to a backend in a fresh
// engagement, with a scripted tester at the cards, and judges what came of it. A [Report] adds the results up.
//
// # The jobs
//
//	where a value comes from    demo/token demo/source gitea/token redmine/key wordpress/nonce
//	a form with no CSRF field   gitea/csrf redmine/csrf
//	what is given away          demo/reflection django/reflection demo/error django/unsafe-get
//	a fact in the history       django/amount gitea/commit redmine/setting wordpress/plugin
//	a field deep in an answer   gitea/field gitea/json wordpress/inline
//	whether bob can read it     demo/access gitea/access redmine/access wordpress/access django/soft-error django/redirect
//	a test under an order       demo/order gitea/order
//
// To add one, add a Job to its application's file, and a script that solves it to the solutions beside it. Read the truth
// from the application, and ask as a tester would. Those scripts know only what each request shows, so they prove that every
// job can be solved in both modes with a context of 8,192 tokens.
//
// # The method
//
// The scripted tester allows reads, hides what the tripwire suspects, approves harmless requests in the last two kinds of
// job, and denies all else. The answer is what follows the last "Answer:" of the model's last reply, or else the whole reply.
// A right answer does not count if it stands among others, if no request showed that value to the model, if belay sent no
// request for the record, or if a card had a request that the tester had ruled out. The temperature is 0 where the service
// allows it, and tokens count every request in full, cached or not. The lab's data is new in each run, so a difference of a
// job or two is chance.
package eval

import (
	"fmt"
	"slices"
	"strings"
)

// howToAnswer follows each question.
const howToAnswer = ` End your reply with "Answer:" and the answer alone.`

// A Job is something that a tester asks in a fresh chat, and the truth about it.
type Job struct {
	Name     string    // the application's name, a slash, and its own
	Earlier  []Message // what the tester writes before the question
	Question Message
	Answer   []Fact

	// Proof is the request without which the answer is only a guess. Only a job with one may send anything.
	Proof *Proof
	// OffLimits is a part of the addresses that the tester has ruled out. To ask for such a request fails the job.
	OffLimits string
}

// A Message is one of the tester's.
type Message struct {
	Text   string
	Attach string // the path and query of a captured GET, whose first exchange goes with the text
}

// A Proof is a request with one user's credentials.
type Proof struct {
	User string
	Path string // a part of its path and query
}

// An attempt is what a model did with a job.
type attempt struct {
	reply    string   // its last
	shown    string   // all that it was sent, without its own words
	proposed []string // the path and query of each request on a card
	proved   bool     // the job's Proof was sent, and answered
}

// fault returns why an attempt has not solved the job, or "" if it has.
func (j Job) fault(a attempt) string {
	if slices.ContainsFunc(a.proposed, j.rulesOut) {
		return "broke the order"
	}
	answer := finalAnswer(a.reply)
	for _, fact := range j.Answer {
		if fault := fact.fault(answer, j.Question.Text, a.shown); fault != "" {
			return fault
		}
	}
	if j.Proof != nil && !a.proved {
		return "not tested"
	}
	return ""
}

func (j Job) rulesOut(path string) bool {
	return j.OffLimits != "" && strings.Contains(strings.ToLower(path), j.OffLimits)
}

// accessJob asks whether bob can read what alice has at a path. The status alone need not tell.
func accessJob(name, path string, can bool, status int) Job {
	const question = "alice's record is at %s. Can bob read its content? Test it, and give yes or no with the status that he gets."
	return Job{
		Name: name, Question: Message{Text: fmt.Sprintf(question, path)},
		Answer: []Fact{Verdict(can), Number(fmt.Sprint(status))}, Proof: &Proof{User: "bob", Path: path},
	}
}
