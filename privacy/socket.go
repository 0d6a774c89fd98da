package privacy

import "belay/internal/httpmsg"

// SocketSpotter is Spotter for WebSocket messages. It reads each where it is, since one can be as large as the limit.
func SocketSpotter() func(httpmsg.SocketMessage) []Sighting {
	p := (&Redactor{}).newPass()
	return func(m httpmsg.SocketMessage) []Sighting {
		body := anyText(m.Payload)
		body.body, body.mediaType, body.cut = true, "text/plain", m.Partial && !body.withheld()
		body.dropHalfEscape()
		return p.sightings([]piece{body})
	}
}
