package search

// One set of weights serves every catalog. Measure a change to one with
// "toolcrib eval" on several data sets.

// What a word counts in each field, against 1 in a description.
const (
	nameField      float32 = 2.5
	serverField    float32 = 2
	parameterField float32 = 0.5 // a parameter's name
	choiceField    float32 = 0.3 // a value of an enum
	outputField    float32 = 0.6
)

// BM25's k1, and its b for each zone.
const (
	saturation         float32 = 1.2
	nameLengthEffect   float32 = 0.5
	proseLengthEffect  float32 = 0.8
	schemaLengthEffect float32 = 0.5
)

// What a term counts in a query, against 1 for a word that was typed.
const (
	synonymWeight float32 = 0.35
	// standInWeight is for the synonym or the correction of a word that no entry has.
	standInWeight float32 = 0.7
	// letterWeight is for one character of a Chinese, Japanese or Korean word,
	// and pairDamping is the power of its length by which all its terms are divided.
	letterWeight float32 = 0.8
	pairDamping  float64 = 0.4
)

// The make-up of an entry's vector, against 1 for its description.
const (
	nameVector   float32 = 0.8
	centring     float32 = 0.7
	serverVector float32 = 0.3
)

// The keywords' share of a score: in a small catalog, in a large one, and for
// Chinese, Japanese or Korean that the model can read, and that it cannot.
const (
	keywordWeight  float32 = 0.3
	crowdedWeight  float32 = 0.44
	unspacedWeight float32 = 0.45
	unreadWeight   float32 = 0.7
)

// The rest of a score.
const (
	// keywordDoubt is the BM25 score at which the best keyword match gets half of its share.
	keywordDoubt float32 = 4
	// namedWeight is for an entry whose name's every word is in the query, and
	// mentionBonus for one whose name is there as it is written.
	namedWeight     float32 = 0.05
	mentionBonus    float32 = 0.2
	phraseBonus     float32 = 0.12
	managementDoubt float32 = 0.12
	// How far a score moves toward the whole query's, and toward its server's best.
	contextWeight float32 = 0.1
	serverWeight  float32 = 0.15
)

// How intents are merged.
const (
	temperature float32 = 0.05
	// crowding, above 1, takes a little more from an intent that many entries fit alike.
	crowding      float64 = 1.2
	partsWeight   float32 = 0.75
	supplierShare float32 = 0.8
)

// The scores below which a best match is weak, with meaning and without.
const (
	weakScore        float32 = 0.21
	weakKeywordScore float32 = 0.25
)
