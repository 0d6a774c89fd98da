package background

import (
	"slices"
	"time"

	"belay/internal/ingest"
)

// PollInterval keeps new traffic well within five seconds of the screen.
const PollInterval = 2 * time.Second

// LinkNews is what the tester has been told of the link to Burp.
type LinkNews struct {
	asked    bool
	told     string // the last problem reported
	toldSlow []string
	toldCut  bool
}

// Ask notes that the tester asked for a poll, and is owed an answer.
func (l *LinkNews) Ask() { l.told, l.asked = "", true }

// Of returns what is worth a line. What recurs with every poll is said once.
// denied and otherProject say how to end those two pauses.
func (l *LinkNews) Of(update ingest.Update, denied, otherProject string) []string {
	pulled := update.Pulled
	if l.toldCut {
		pulled.Cut = 0
	}
	l.toldCut = l.toldCut || pulled.Cut > 0
	news := pulled.Warnings()
	switch {
	case update.State == ingest.Slow:
		if !slices.Contains(l.toldSlow, update.Problem) {
			news, l.toldSlow = append(news, update.Problem), append(l.toldSlow, update.Problem)
		}
		return news
	case update.State == ingest.Live && (l.told != "" || l.asked):
		news = append(news, "Burp is linked")
	case update.Problem != l.told:
		news = append(news, update.Problem+map[ingest.State]string{
			ingest.Down:         ". belay keeps trying",
			ingest.StoreFailed:  ". belay keeps trying",
			ingest.Denied:       ". Polling is paused; " + denied,
			ingest.OtherProject: ". Polling is paused. If it is this client's, " + otherProject + "; if not, start belay with another --engagement",
		}[update.State])
	}
	l.told, l.asked = update.Problem, false
	return news
}
