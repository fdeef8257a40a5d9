package plan

// How much is searched.
const (
	candidatesKept = 6
	draftsKept     = 24
	deepestLookUp  = 3
)

// The weights of choosing tools, in the units of a search's score. Measure a
// change to any weight with "toolcrib eval".
const (
	leastFit       = 0.14 // below this a tool is no candidate
	fairFit        = 0.23 // below this a clause is taken to ask for no tool
	headShare      = 0.3
	repeatShare    = 0.75
	repeatDoubt    = 0.03
	statementDoubt = 0.12
	echoedDoubt    = 0.15
	verbBonus      = 0.035
	feedBonus      = 0.1
	serverBonus    = 0.04
	idleDoubt      = 0.03 // of an entry that is only a description
)

// The weights of the evidence that an output fills a parameter.
const (
	leastEvidence = 1.2

	sureWeight      = 1.5
	knownWeight     = 0.5
	mentionWeight   = 1.15
	subjectShare    = 0.8
	referenceWeight = 0.8
	equatedWeight   = 0.8
	nameWeight      = 0.3
	likenessWeight  = 0.8
	usualLikeness   = 0.25
	payloadWeight   = 0.4
	firstWeight     = 0.2
	pairWeight      = 0.4
	tableFit        = 1.0

	optionalDoubt   = 0.5
	suppliedDoubt   = 0.8
	settingDoubt    = 0.7
	countDoubt      = 1.0
	echoDoubt       = 0.3
	wholeDoubt      = 0.4
	conversionDoubt = 0.1
	depthDoubt      = 0.02
	distanceDoubt   = 0.03
)
