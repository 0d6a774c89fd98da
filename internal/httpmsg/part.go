package httpmsg

// A Part is a set of the heads and bodies of an exchange.
type Part uint8

// The parts, and the sets of them that have a name.
const (
	RequestHead Part = 1 << iota
	RequestBody
	ResponseHead
	ResponseBody

	WholeRequest  = RequestHead | RequestBody
	WholeResponse = ResponseHead | ResponseBody
	Heads         = RequestHead | ResponseHead
	Bodies        = RequestBody | ResponseBody
	WholeExchange = WholeRequest | WholeResponse
)

// Bounds returns where a part of one message starts and ends in that message.
func (p Part) Bounds(message []byte) (start, end int) {
	switch {
	case p&Bodies == 0:
		return 0, headEnd(message)
	case p&Heads == 0:
		return headEnd(message), len(message)
	}
	return 0, len(message)
}

// Of returns a part of one message, as it stands. It is given both messages of the exchange.
func (p Part) Of(request, response []byte) []byte {
	message := response
	if p&WholeRequest != 0 {
		message = request
	}
	start, end := p.Bounds(message)
	return message[start:end]
}
