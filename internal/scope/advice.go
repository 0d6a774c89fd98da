package scope

import "belay/internal/httpmsg"

// Advice ends a refusal for want of a scope, and says how to set one. Wrap it as the last part of the error.
//
// Its host comes from the traffic, and the rest of the error may quote a model. So whoever gives the error to a model redacts
// the two apart, or a model could confirm its guess at the host.
type Advice struct {
	Likely httpmsg.Target // the zero value if the traffic suggests none
}

func (a Advice) Error() string {
	likely := "URL"
	if a.Likely.Host != "" {
		likely = a.Likely.URL("")
	}
	return "to set one, type /scope add " + likely + " on belay's screen, or use Burp's scope or [scope] in the settings"
}
