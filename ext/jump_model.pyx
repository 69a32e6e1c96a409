"""Link posteriors in one direction: IBM Model 1, and the HMM of Vogel et al. (1996) with Och and Ney's empty words.

A jump's weight depends on its width alone, so each step is a convolution, written as loops that compilers vectorise.
"""

# Paths with less than this share of the mass are dropped. After an iteration or two, that is most of them.
cdef float FORWARD_BEAM = 1e-6
cdef float POSTERIOR_BEAM = 1e-5


cdef int resize_chain(Chain* chain, int states, int words) except -1 nogil:
    chain.states, chain.words = states, words
    chain.emissions.resize(words * states)
    chain.posteriors.resize(words * states)
    chain.nulls.resize(words)
    return 0


cdef inline void add_scaled(float* into, const float* values, float factor, int size) noexcept nogil:
    cdef int i
    for i in range(size):
        into[i] += factor * values[i]


cdef inline float total(const float* values, int size) noexcept nogil:
    """In four parts: a compiler may not reorder a sum of floats."""
    cdef float a = 0, b = 0, c = 0, d = 0
    cdef int i
    for i in range(size // 4):
        a += values[4 * i]
        b += values[4 * i + 1]
        c += values[4 * i + 2]
        d += values[4 * i + 3]
    for i in range(size - size % 4, size):
        a += values[i]
    return (a + b) + (c + d)


cdef void independent_posteriors(Chain* chain) noexcept nogil:
    """Model 1: every state is as likely as any other."""
    cdef int word, state, states = chain.states
    cdef const float* emissions
    cdef float* posteriors
    cdef float scale
    for word in range(chain.words):
        emissions, posteriors = &chain.emissions[word * states], &chain.posteriors[word * states]
        scale = 1 / (total(emissions, states) + chain.nulls[word] * states)
        for state in range(states):
            posteriors[state] = scale * emissions[state]


cdef int markov_posteriors(Chain* chain, const float* jumps, const float* mirrored, float* uses) except -1 nogil:
    """The forward-backward algorithm. A word drawn from nothing leaves the chain where it was.

    The three arrays are indexed by width, from -LONGEST, and `mirrored[d]` is `jumps[-d]`. To `uses[-d]` is added
    the expected count of jumps of d over their weight. The last jump, past the last state, is not counted.
    """
    cdef int place, places = chain.states + 1
    chain.leaving.resize((chain.words + 1) * places)
    chain.scales.resize(chain.words)
    chain.totals.resize(places)
    chain.backward.resize(places)
    chain.earlier.resize(places)
    for place in range(places):
        chain.totals[place] = total(jumps + 1 - place, places)
    run_forward(chain, jumps)
    run_backward(chain, jumps, mirrored, uses)
    return 0


cdef void run_forward(Chain* chain, const float* jumps) noexcept nogil:
    """Leaves in `posteriors` the mass that reaches each state, before the word is drawn and the row is scaled."""
    cdef int word, place, state, states = chain.states, places = states + 1
    cdef float* leaving = chain.leaving.data()
    cdef float* mass = chain.earlier.data()
    cdef const float* totals = chain.totals.data()
    cdef const float* emissions
    cdef float* reaching
    cdef float scale, null
    for place in range(places):
        mass[place] = place == 0
        leaving[place] = mass[place] / totals[place]
    for word in range(chain.words):
        reaching, emissions = &chain.posteriors[word * states], &chain.emissions[word * states]
        null = chain.nulls[word]
        for state in range(states):
            reaching[state] = 0
        for place in range(places):
            if leaving[place] > 0:
                add_scaled(reaching, jumps + 1 - place, leaving[place], states)
        mass[0] *= null
        for state in range(states):
            mass[state + 1] = mass[state + 1] * null + reaching[state] * emissions[state]
        scale = chain.scales[word] = 1 / total(mass, places)
        leaving += places
        for place in range(places):
            mass[place] *= scale
        for place in range(places):
            mass[place] = mass[place] if mass[place] > FORWARD_BEAM else 0
        for place in range(places):
            leaving[place] = mass[place] / totals[place]


cdef void run_backward(Chain* chain, const float* jumps, const float* mirrored, float* uses) noexcept nogil:
    """`backward` is scaled so that its product with the forward mass is the posterior of a place."""
    cdef int word, place, state, states = chain.states, places = states + 1
    cdef const float* leaving = &chain.leaving[chain.words * places]
    cdef const float* totals = chain.totals.data()
    cdef float* backward = chain.backward.data()
    cdef float* onward = chain.earlier.data()
    cdef const float* emissions
    cdef float* posteriors
    cdef float scale, weight, ending = 0
    for place in range(places):
        ending += leaving[place] * jumps[places - place]
    for place in range(places):
        backward[place] = jumps[places - place] / (totals[place] * ending)
    for word in range(chain.words - 1, -1, -1):
        posteriors, emissions = &chain.posteriors[word * states], &chain.emissions[word * states]
        scale = chain.scales[word]
        for place in range(places):
            backward[place] *= leaving[place] > 0
            onward[place] = 0
        leaving -= places
        for state in range(states):
            weight = scale * emissions[state] * backward[state + 1]
            posteriors[state] *= weight
            if posteriors[state] > POSTERIOR_BEAM:
                add_scaled(onward, mirrored - 1 - state, weight, places)
                add_scaled(uses - 1 - state, leaving, weight, places)
        weight = scale * chain.nulls[word]
        for place in range(places):
            backward[place] = backward[place] * weight + onward[place] / totals[place]
