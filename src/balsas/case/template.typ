// All of a report's wording. Copy this file, translate or replace it, and name the copy as
// `template` in the case file. It must define `plot-labels` and `report`, which gets result.json.

#let language = "en"

#let plot-labels = (
  tippett-x: "Likelihood ratio (log₁₀)",
  tippett-y: "Share of pairs (%)",
  det-x: "False accepts (%)",
  det-y: "False rejects (%)",
  ece-x: "Prior odds (log₁₀)",
  ece-y: "Cross-entropy (bits)",
  same: "Same speaker: at most",
  different: "Different speakers: at least",
  case: "This case",
  case-threshold: "This case's ratio as a threshold",
  system: "This system",
  best: "Best calibration",
  neutral: "Always a ratio of 1",
  same-pairs: "Same speaker",
  different-pairs: "Different speakers",
  distributions-x: "Likelihood ratio, before its bounds",
  population-known: "Population, in the known condition",
  population-questioned: "Population, in the questioned condition",
  annex-y: "Share of the measurements (%)",
  pitch: "Pitch (Hz)",
  f1: "First formant (Hz)",
  f2: "Second formant (Hz)",
  f3: "Third formant (Hz)",
  peak-frequency: "Group-delay peaks: frequency (Hz)",
  peak-width: "Group-delay peaks: width (log₁₀)",
)

// The verbal scale's words, from those in the case file.
#let strengths = (
  no: "no",
  weak: "weak",
  limited: "limited",
  moderate: "moderate",
  "moderately strong": "moderately strong",
  strong: "strong",
  "very strong": "very strong",
  "extremely strong": "extremely strong",
)

#let fixed(value, digits) = {
  let (whole, ..rest) = str(calc.round(float(value), digits: digits)).split(".")
  if digits == 0 { whole } else { whole + "." + (rest.at(0, default: "") + "000").slice(0, digits) }
}

#let grouped(value) = str(int(value)).clusters().rev().chunks(3).map(array.join).join(",").rev()

// Ratios come rounded to two figures, so that each reads the same wherever it stands.
#let times-text(ratio) = if ratio < 10 { str(ratio) } else { grouped(ratio) }
#let ratio-text(ratio, llr) = (if llr < 0 and ratio != 1 { "1/" }) + times-text(ratio)
#let file-name(path) = path.replace("\\", "/").trim("/", at: end).split("/").last()
// Rounded down, so that a length never seems to reach a limit that it misses.
#let length-text(seconds) = fixed(calc.floor(seconds * 10 + 0.001) / 10, 1)
#let clock(seconds) = {
  let tenths = int(calc.round(seconds * 10))
  let rest = fixed(calc.rem(tenths, 600) / 10, 1)
  str(calc.quo(tenths, 600)) + ":" + (if rest.len() < 4 { "0" }) + rest
}

// Text as it was typed. A long word may break anywhere, and gains no hyphen.
#let typed(words) = {
  show regex("\S{25,}"): word => word.text.clusters().chunks(4).map(c => box(c.join())).join()
  words
}

#let flag-text(flag) = {
  let (subject, value) = (flag.subject, flag.value)
  let seconds() = length-text(value)
  (
    too_little_speech: () => [#subject has only #seconds() s of one person's speech; at least 3 s are needed.],
    short_known: () => [The known speech (#subject) lasts #seconds() s, less than the 30 s advised.],
    short_questioned: () => [A voice in #subject has #seconds() s of speech, less than the 10 s advised.],
    noisy: () => [#subject is noisy: its signal-to-noise ratio is below 10 dB.],
    clipped: () => [#subject is distorted by clipping.],
    shared_audio: () => [About #seconds() s of #subject, such as an announcement, are also in an exhibit on the other side, and were left out.],
    brief_voices: () => [#subject also holds speech that is too brief to compare. The finding says nothing about it.],
    shared_distortion: () => [The known speech and #subject seem to share an unusual distortion, which makes any two voices alike. They need their unprocessed originals, or their processing named so that the population can go through it too.],
    codec_assumed: () => [The coding that #subject went through could not be reproduced exactly; typical ones stood in for it.],
    condition_not_reached: () => [The population could not be brought close to the length or quality of #subject.],
    small_population: () => [Only #int(value) speakers of the population were tested in two sessions, fewer than the 30 advised.],
    poor_validation: () => [In tests under these conditions the method did not tell speakers apart reliably: Cllr may be as high as #fixed(value, 2), and must be below 0.9.],
    no_validation: () => [The method could not be tested on this population under these conditions.],
    method_refuses: () => [The exhibits hold too little of the speech that this method needs.],
    outside_validation: () => [The exhibits lie too far outside the conditions that could be tested.],
    other_sex: () => if value > 0 [#subject sounds like a man, and the population's speakers do not. It needs a population of men.] else [#subject sounds like a woman or a child, and the population's speakers like men. It needs a population of the speaker's own sex and age.],
    other_age: () => if value > 0 [#subject sounds like a child, and the population's speakers like adults. It needs a population of the speaker's own age.] else [#subject sounds like an adult, and the population's speakers like children. It needs a population of adults.],
    other_pitch: () => [The pitch of #subject lies far #if value > 0 [above] else [below] the population's. It needs speakers of its sex and age who talk in its manner; a disguise would also explain it.],
    other_voicing: () => if value > 0 [#subject is voiced far more than the population's speech. It needs speakers who talk in its manner.] else [#subject is voiced far less than the population's speech, as a whisper is. It needs speakers who talk in its manner.],
    other_channel: () => [#subject bears marks of a channel or of processing, such as a denoiser or a vocoder, that the population's simulated recordings lack. It needs the unprocessed original, its processing named so that the population can go through it too, or a population recorded in the same way.],
    unlike_voice: () => [#typed(subject) is unlike the population, in its voice or its channel, and was left out. The finding says nothing about it.],
    disguise: () => [The recordings sound like two people as they are, but alike once a voice in #subject is #if value > 0 [lowered] else [raised] by #calc.abs(value) semitones. A voice changer or a wrong playback speed could explain the difference, and so could chance.],
    no_shift: () => [Shifts of pitch and speed of up to 6.5 semitones were tried, and none explained the difference. Other disguises were not tested.],
    too_few_words: () => [A transcript has too few words of one person.],
    other_language: () => [A transcript is not in the language of the population's transcripts.],
    too_few_speakers: () => [Too few of the population's speakers have transcripts of two sessions.],
    shared_text: () => [The transcripts are mostly the same text.],
    weakened: () => [The exhibits lie at the edge of the conditions tested, so the ratio was drawn toward 1.],
  ).at(flag.code)()
}

#let decisive = (
  "too_little_speech", "shared_distortion", "poor_validation", "no_validation", "method_refuses",
  "outside_validation", "other_sex", "other_age", "other_pitch", "other_voicing", "other_channel",
  "disguise", "too_few_words", "other_language", "too_few_speakers", "shared_text",
)

#let strength(case, band) = {
  let words = case.scale.at(band).at(1)
  strengths.at(words, default: words)
}

#let (same, different) = ("same-speaker", "different-speaker")

#let verdict(case, finding) = {
  let reasons = finding.flags.filter(flag => flag.code in decisive).map(flag-text).join(" ")
  if finding.outcome == "unsuitable" [
    *Unsuitable for comparison.* #reasons No ratio is given, and neither proposition is supported.
  ] else if finding.outcome == "not_validated" [
    *No ratio can be given.* #reasons Neither proposition is supported.
  ] else {
    let (more, less) = if finding.llr > 0 { (same, different) } else { (different, same) }
    [*Likelihood ratio: #ratio-text(finding.ratio, finding.llr).* ]
    if case.scale.at(finding.band).at(1) == "no" or finding.ratio == 1 [
      The findings are about as probable under one proposition as under the other. They give
      *no support* to either.
    ] else [
      The findings are about #times-text(finding.ratio) times more probable if the #more proposition
      is true than if the #less proposition is true. This is
      *#strength(case, finding.band) support for the #more proposition*.
    ]
    if finding.voices.len() > 1 [ The ratio is for any one of #finding.voices.len() voices in the recording.]
    if finding.flags.any(flag => flag.code == "unlike_voice") [ It covers only #typed(finding.voices.keys().join(", ")).]
    if finding.words != none and finding.words.speakers.len() > 1 [ The ratio is for any one of #finding.words.speakers.len() speakers in the transcript.]
    if finding.bounded [ The ratio was bounded: the tests cannot support a stronger one.]
    let (low, high) = finding.reached
    let v = finding.validation
    [ In the tests for this case, before any bound, #grouped(high) of #grouped(v.different_speaker_pairs) pairs of samples from different speakers reached a ratio as high]
    if finding.llr > 0 [.] else [, and #grouped(low) of #grouped(v.same_speaker_pairs) pairs from one speaker a ratio as low.]
  }
}

#let population-text(population) = {
  let filter = population.filter.pairs().map(((key, values)) => key + ": " + values.join(" or "))
  if population.description != "" { typed(population.description.trim().trim(".", at: end)) } else {
    [people like the #population.speakers speakers whom the examiner chose]
    if filter != () [ (#typed(filter.join("; ")))]
  }
}

#let room = (width: 16.6cm, height: 25.3cm) // within the margins of an A4 page
#let height-of(body) = measure(width: room.width, body).height

#let facts(..rows) = table(columns: (auto, 1fr), stroke: none, inset: (x: 4pt, y: 2.5pt), ..rows)
#let ruled = table.with(stroke: (x, y) => (bottom: 0.4pt + gray), inset: 4pt)

#let summary(case) = {
  let names(exhibits) = exhibits.map(one => [#one.id (#typed(file-name(one.path)))]).join(", ")
  let main = case.findings.filter(finding => not finding.is_second_opinion)
  text(size: 10pt)[FORENSIC SPEAKER COMPARISON]
  block(above: 0.7em, text(size: 1.7em, weight: "bold", typed(case.title)))
  [#if case.reference != "" [Reference: #typed(case.reference) · ]#case.date#if case.examiner != "" [ · Examiner: #typed(case.examiner)]]

  [== The question]
  if case.question != "" { par(typed(case.question)) } else [
    Does the known speaker talk in the questioned recording?
  ]
  facts([Known:], names(case.known), [Questioned:], names(case.questioned))

  [== The two propositions]
  let own = case.propositions
  facts(
    [*Same speaker:*], if own != none { typed(own.same) } else [The known speaker talks in the questioned recording.],
    [*Different speaker:*], if own != none { typed(own.different) } else [
      The known speaker does not talk in it. Whoever does is from the relevant population.
    ],
  )
  [The relevant population: #population-text(case.population).]

  [== The finding]
  for finding in main {
    block(width: 100%, inset: 8pt, fill: luma(240))[
      #if main.len() > 1 [*#finding.questioned.* ]#verdict(case, finding)
    ]
  }
  if main.len() > 1 [Each recording is weighed by itself. ]
  if main.filter(finding => finding.llr != none).len() > 1 [These ratios must not be multiplied. ]
  let opinions = case.findings.filter(finding => finding.is_second_opinion).map(one => {
    let ratio = if one.llr == none [no ratio] else [a ratio of #ratio-text(one.ratio, one.llr)]
    [#one.method gives #ratio#if main.len() > 1 [ for #one.questioned]]
  })
  if opinions != () [
    Second opinions are in the technical part: #opinions.join("; "). They rest on the same speech,
    and must not be multiplied with the finding.
  ]

  [== Its limits]
  list(
    [A ratio weighs the speech findings alone. It is not the probability that either proposition
      is true, which also depends on the other evidence and is for the court to judge.],
    [It holds only as far as the population resembles those who could have made the recording.],
    [Whether the recordings are authentic (replayed, edited or synthetic) was not examined.],
    ..main.map(f => f.flags).flatten().dedup().filter(f => f.code not in decisive).map(flag-text),
  )
}

// `unlike` has the subjects of the flags for voices that are unlike the population.
#let timeline(exhibit, unlike) = {
  let is-unlike(voice) = (voice.name, voice.name + " (channel " + str(voice.channel) + ")").any(name => exhibit.id + ", " + name in unlike)
  let rows = exhibit.voices.map(voice => (
    [#typed(voice.name)#if not voice.used [ (not used)] else if is-unlike(voice) [ (measured, but not compared)]],
    box(width: 100%, height: 8pt, fill: luma(235), for (start, end) in voice.intervals {
      let share(seconds) = 100% * seconds / exhibit.seconds
      place(dx: share(start), rect(width: share(end - start), height: 8pt, fill: if voice.used and not is-unlike(voice) { black } else { gray }))
    }),
  ))
  block(breakable: rows.len() > 20, grid(
    columns: (22%, 1fr), row-gutter: 4pt, align: horizon,
    ..rows.flatten(), [], text(size: 8pt)[0:00.0 #h(1fr) #clock(exhibit.seconds)],
  ))
}

#let exhibit-section(case, exhibit) = {
  let c = exhibit.condition
  [=== #exhibit.id: #typed(file-name(exhibit.path))]
  facts(
    ..if exhibit.provenance != "" { ([Provenance], typed(exhibit.provenance)) },
    ..if exhibit.notes != "" { ([Listening notes], typed(exhibit.notes)) },
    [SHA-256], text(size: 9pt, exhibit.sha256),
    ..if exhibit.transcript != none { ([Transcript], [
      #typed(file-name(exhibit.transcript.path))#if exhibit.transcript.speaker != none [, the lines of “#typed(exhibit.transcript.speaker)”] \
      SHA-256 #text(size: 9pt, exhibit.transcript.sha256)
    ]) },
    [Format], [#exhibit.codec in #exhibit.container, #exhibit.rate Hz, #exhibit.channels #if exhibit.channels == 1 [channel] else [channels], #fixed(exhibit.seconds, 1) s],
    [Speech used], if c == none [none] else [
      #length-text(c.speech_seconds) s; bandwidth #fixed(c.bandwidth_hz, 0) Hz; SNR #fixed(c.snr_db, 0) dB;
      reverberation time #fixed(c.reverberation_seconds, 1) s (estimates)
    ],
    [Clipping], [#fixed(100 * exhibit.clipping, 2) in 100 samples],
    [Chosen by], if exhibit.chosen_by == "examiner" [the examiner; pauses were removed by the program] else [the program],
  )
  let unlike = case.findings.map(one => one.flags).flatten().filter(flag => flag.code == "unlike_voice")
  if exhibit.voices != () { timeline(exhibit, unlike.map(flag => flag.subject)) }
  for voice in exhibit.voices.filter(voice => voice.used) {
    let spans = voice.intervals.map(((start, end)) => box[#clock(start)–#clock(end)])
    par(text(size: 8pt)[
      #typed(voice.name), channel #voice.channel, #length-text(voice.speech_seconds) s:
      #spans.slice(0, calc.min(spans.len(), 60)).join(", ")#if spans.len() > 60 [, and more in result.json]
    ])
  }
}

#let validation-section(case, finding) = {
  let v = finding.validation
  let row(name, key, digits) = (
    name, fixed(v.at(key), digits), v.intervals.at(key).map(x => fixed(x, digits)).join(" to "),
  )
  let measures(c) = (
    length-text(c.speech_seconds), fixed(c.bandwidth_hz, 0), fixed(c.snr_db, 0), fixed(c.clarity_db, 0),
  )
  [The method was tested on #v.speakers speakers, #v.returning_speakers of them in
    two or more sessions: #grouped(v.same_speaker_pairs) same-speaker and #grouped(v.different_speaker_pairs)
    different-speaker pairs. These rest on #v.independent_pairs.at(0) pairs of sessions and
    #v.independent_pairs.at(1) pairs of speakers. The ratio is bounded at
    #v.bound_ratios.zip(v.bounds).map(pair => ratio-text(..pair)).join(" and ").
    #if 0 in (v.eer, v.misleading_same_speaker, v.misleading_different_speaker) [A rate of 0 means
      that no error occurred among so few speakers, not that none can; its interval shows nothing.]
    #if finding.system != none [The system's fingerprint is #finding.system.]]
  block(breakable: false)[
    #image(finding.folder + "/distributions.svg", width: 100%)
    #text(size: 9pt)[The ratios of the test pairs, before their bounds.
      #if finding.bounded [This case is marked at the bound that is reported; its own value lay beyond.] else if finding.llr != none [This case is marked at its reported ratio.]]
  ]
  block(breakable: false, ruled(
    columns: (1fr, auto, auto), align: (left, right, right),
    table.header[*Test result*][*Value*][*95% interval*],
    ..row([Cllr (0 is perfect; 1 is no information)], "cllr", 3),
    ..row([Minimum Cllr], "min_cllr", 3),
    ..row([Equal error rate, %], "eer", 1),
    ..row([Same-speaker pairs with a ratio below 1, %], "misleading_same_speaker", 1),
    ..row([Different-speaker pairs with a ratio above 1, %], "misleading_different_speaker", 1),
  ))
  if v.simulations != () { block(breakable: false, ruled(
    columns: (1fr,) + (auto,) * 4, align: (left,) + (right,) * 4,
    table.header[*Condition*][*Speech, s*][*Band, Hz*][*SNR, dB*][*C50, dB*],
    ..v.simulations.map(one => {
      let exhibit = (case.known + case.questioned).find(e => e.id == one.exhibit)
      let steps = (("room",) * int(one.added_room) + ("noise",) * int(one.added_noise)
        + ("clipping",) * int(one.clipped) + (one.codecs.join(" or "),) * int(one.codecs != ())
        + one.processing)
      let each = exhibit.voices.filter(voice => voice.used).map(voice => length-text(voice.speech_seconds))
      (
        exhibit.id, each.join(", "), ..measures(exhibit.condition).slice(1),
        [Population, median#if steps != () [; added: #typed(steps.join(", "))]], ..measures(one.reached),
      )
    }).flatten(),
  ) + text(size: 9pt)[Each exhibit, and below it the population as simulated for it. SNR is the
    signal-to-noise ratio. C50 is clarity, which reverberation lowers.]) }
  block(breakable: false)[
    #grid(columns: (1fr,) * 3, ..("tippett", "det", "ece").map(name => image(finding.folder + "/" + name + ".svg")))
    #text(size: 9pt)[Tippett plot, detection error trade-off, and empirical cross-entropy of the
      tests for #finding.questioned with #finding.method. The second is drawn from the ratios before their bounds, and the others after. #if finding.llr != none [The last marks the prior odds that this case's ratio would turn into even odds.]]
  ]
}

#let network-keys = ("network", "networks") // the settings that hold paths

#let finding-section(case, finding) = {
  let settings = finding.settings.pairs().map(((key, value)) => key + " = " + if key in network-keys {
    (value,).flatten().map(file-name).join(" and ")
  } else { repr(value) })
  [=== #finding.questioned, method #finding.method#if finding.is_second_opinion [ (second opinion)]]
  if settings != () { par[Settings: #typed(settings.join(", ")).] }
  par(verdict(case, finding))
  list(..finding.flags.filter(flag => flag.code not in decisive).map(flag-text))
  if finding.by_voice.len() > 1 {
    par[Each voice was validated at its own length. The ratio for any one of them was calibrated
      and tested as such, and never exceeds the best. Picking the best voice afterwards would
      overstate the evidence.]
    ruled(
      columns: (1fr, auto, auto, auto), align: (left, right, right, right),
      table.header[*Voice*][*Speech, s*][*Cllr*][*Ratio alone*],
      ..finding.by_voice.map(one => (
        typed(one.name), length-text(one.speech_seconds), fixed(one.cllr, 3), ratio-text(one.ratio, one.llr),
      )).flatten(),
    )
  }
  if finding.words != none {
    let (counts, validated_counts, terms, speakers) = finding.words
    if speakers.len() > 1 {
      par[The ratio is the mean of these speakers' own, and was not tested as such. The words and
        the tests are those of #typed(speakers.first().name) alone.]
      ruled(
        columns: (1fr, auto, auto), align: (left, right, right),
        table.header[*Speaker*][*Words*][*Ratio alone*],
        ..speakers.map(one => (typed(one.name), grouped(one.words), ratio-text(one.ratio, one.llr))).flatten(),
      )
    }
    par[This opinion weighs how often common words and word pairs are used, in #grouped(counts.at(0))
      known and #grouped(counts.at(1)) questioned words. It was fitted and tested on a population of
      transcripts, whose speakers need not be those of the population's recordings.
      #if validated_counts != counts [Those transcripts are shorter, so the tests had #grouped(validated_counts.at(0))
        known and #grouped(validated_counts.at(1)) questioned words, and the exhibits' counts were scaled down to those.]
      A shared topic or transcriber can make two people's words alike. These weighed most; a weight
      is a part of the ratio's natural logarithm, and a positive one favours the same speaker:]
    block(breakable: false, ruled(
      columns: (1fr,) + (auto,) * 4, align: (left,) + (right,) * 4,
      table.header[*Words*][*Known*][*Questioned*][*Population, in 1,000*][*Weight*],
      ..terms.map(one => (
        typed(one.text), str(one.known_count), str(one.questioned_count),
        fixed(1000 * one.population_rate, 1), fixed(one.weight, 2),
      )).flatten(),
    ))
  }
  if finding.validation != none { validation-section(case, finding) }
}

#let scale-table(case) = ruled(
  columns: (1fr, 1fr, 1fr),
  table.header[*For the same speaker*][*For a different speaker*][*Support*],
  ..case.scale.enumerate().map(((band, (limit, words))) => {
    let edge = if limit == none { case.scale.at(band - 1).at(0) } else { limit }
    // Rounded down, so that a ratio as printed lies in the band that it is given.
    let figure = times-text(calc.floor(edge * 10 + 1e-6) / 10)
    let cells = if limit == none { ([above #figure], [below 1/#figure]) } else { ([up to #figure], [down to 1/#figure]) }
    (..cells, if words == "no" [none] else { strength(case, band) })
  }).flatten(),
)

#let traits = (
  pitch: ([Median pitch, Hz], 0),
  voicing: ([Voiced frames, %], 0),
  f1: ([Mean first formant, Hz], 0),
  f2: ([Mean second formant, Hz], 0),
  f3: ([Mean third formant, Hz], 0),
  sex: ([Like a man (log ratio)], 1),
  age: ([Like a child (log ratio)], 1),
  channel: ([Channel's distance from the population's], 2),
)

#let annex-section(annex) = {
  let voices = annex.measures.map(one => (one.exhibit, one.voice)).dedup()
  block(breakable: false)[
    == Acoustic-phonetic annex for #annex.questioned
    These automatic measurements describe the voices, and are no part of any ratio. Lines are the
    exhibits. Each band holds eight in ten of the population's speakers, simulated in that
    exhibit's condition and measured on up to 8 s each; it is grey where the two overlap. Formants
    are measured in the frequency range that the known exhibits share with #annex.questioned.
    #if (true, false).any(side => voices.filter(((id, _)) => (id == annex.questioned) == side).len() > 4) [Only the first four voices of a side are drawn.]
    #image(annex.picture, width: 100%)
  ]
  block(sticky: true, text(size: 9pt)[In brackets is the range of nine in ten of the population's speakers.
    “Outside” marks a value so far beyond it that the voice gets no ratio. Formants never decide that.])
  for group in voices.chunks(3) {
    block(breakable: false, ruled(
      columns: (1fr,) + (auto,) * group.len(), align: (left,) + (right,) * group.len(),
      table.header([*Measure*], ..group.map(((id, voice)) => [*#id, #typed(voice)*])),
      ..traits.pairs().map(((trait, (name, digits))) => {
        let cells = group.map(voice => annex.measures.find(one => (one.exhibit, one.voice) == voice and one.trait == trait))
        if cells.all(one => one == none) { return () }
        (name, ..cells.map(one => if one == none [–] else {
          let value = fixed(one.value, digits)
          [#if one.is_outside [*#value, outside*] else [#value] (#fixed(one.low, digits) to #fixed(one.high, digits))]
        }))
      }).flatten(),
    ))
  }
}

// One block with the limits and the signature, so that the last page is never nearly blank.
#let closing(case) = [
  == Repeating the work
  With this folder, the exhibits and the population, `balsas case verify` repeats the work offline
  and names any difference. The models' terms are in licences.txt.
  #facts(
    [Software], case.software.pairs().map(pair => pair.join(" ")).join(", "),
    ..if case.network != none { ([Network], [CAM++, SHA-256 #text(size: 9pt, case.network)]) },
    ..if case.findings.any(one => network-keys.any(key => key in one.settings)) {
      ([Other networks], [A finding's settings name those that it used. The folder has their copies, and inputs.json their hashes.])
    },
  )
  == Limits
  - Authenticity (replay, editing, synthesis) was not examined.
  - Illness, emotion, ageing, language and speaking style are tested only as far as the population's recordings hold them. Of disguises, only a shift of pitch or speed is looked for.
  - Rooms, noise and lines were simulated from estimates, and differ from the real ones in detail.
  - Finding speech and parting voices is automatic where the examiner made no choice, and can err. Those errors are not part of the tests.
  - #if case.segmentation == none [Overlapping speech was not looked for.] else [Overlapping speech was left out where a segmentation model found it; some is missed.]
  - Not fitted on this population: #if case.network != none [the network's weights; ]the parts that find speech, part voices and sort speech sounds; the checks of sex, age, channel and disguise, and their thresholds; and the strength of each stage's regularisation. The checks can withhold a ratio or leave a voice out, and never change a voice's own ratio.
  #if case.network != none [- The network's training speakers are not published, so an overlap with the population or the exhibits cannot be ruled out.]
  - No conformity with any forensic standard or guideline is claimed.
  == #if case.declaration != "" [Declaration and signature] else [Signature]
  #typed(case.declaration)
  #v(1.6cm)
  #grid(
    columns: (2fr, 1fr), column-gutter: 1.5cm, stroke: (top: 0.5pt), inset: (top: 4pt),
    typed(if case.signature != "" { case.signature } else if case.examiner != "" { case.examiner } else [Examiner]), [Date],
  )
]

#let technical(case) = [
  = Technical part
  #if case.qualifications != "" [
    == The examiner's qualifications
    #typed(case.qualifications)
  ]
  #if case.listening_notes != "" [
    == Listening notes
    #typed(case.listening_notes)
  ]

  == Exhibits
  Each exhibit was hashed before and after the work, and did not change. A search for copies of known
  speech among the questioned speech, which needs a few seconds of it, found none.
  #if case.findings.any(one => one.flags.any(flag => flag.code == "shared_audio")) [Other audio that both sides hold was left out.]
  #for exhibit in case.known + case.questioned { exhibit-section(case, exhibit) }

  == Population
  #let population = case.population
  #facts(
    ..if population.description != "" { ([Description], typed(population.description)) },
    [Filter], if population.filter == (:) [none: everyone] else {
      typed(population.filter.pairs().map(((key, values)) => key + ": " + values.join(" or ")).join("; "))
    },
    [Sex], population.sexes.map(sex => if sex == "" [not given] else { typed(sex) }).join(", "),
    [Size], [#population.speakers speakers, #population.returning_speakers with two or more sessions; #population.sessions sessions, #population.files files],
    [SHA-256], text(size: 9pt, population.sha256),
  )

  #if case.findings.any(finding => finding.validation != none and finding.validation.simulations != ()) [
    == Method
    The population's recordings were brought by simulation toward the coding, bandwidth, noise,
    reverberation and length of the exhibits; each finding shows what was reached.
    #if case.noise != none [The noise came from “#typed(file-name(case.noise))”.]
    Each test pair has one side in the known and one in
    the questioned condition. Same-speaker pairs come from different sessions.
    #if "" not in population.sexes [Different-speaker pairs are of one sex.] else [The population does not give every speaker's sex, so different-speaker pairs may be of two sexes, which makes the tests easier.]

    Each exhibit was held against those recordings, as a voice and as a channel; the annex has
    the measurements.

    The method scores the likeness of two voices. The score is compensated for the condition where
    the method allows, standardised against other speakers, and turned into a likelihood ratio by
    logistic regression. All of these stages were fitted on this population alone, in 32-bit
    arithmetic. For the tests its speakers were dealt into three groups, and each group was scored
    by stages, bounds included, that were fitted on the other two. Speakers who trained a background model were not tested. The
    same stages, fitted on everyone, gave the finding. Intervals come from a bootstrap over speakers.

    The ratio stops at the empirical lower and upper bounds of the tests. Test pairs that share
    speakers are not independent, so it is also kept between 1/(_s_ + 1) and _d_ + 1, where the tests
    rest on _s_ pairs of one speaker's sessions and _d_ pairs of speakers.
  ]

  #for (number, finding) in case.findings.enumerate() {
    if number == 0 [== Findings and validation]
    finding-section(case, finding)
  }

  #block(breakable: false)[
    == Verbal scale
    #scale-table(case)
  ]

  #for annex in case.annexes { annex-section(annex) }
  #if case.warnings != () [
    == Notes from the program
    #set text(size: 9pt)
    #list(..case.warnings.slice(0, calc.min(case.warnings.len(), 30)).map(typed))
    #if case.warnings.len() > 30 [There are more in result.json.]
  ]

  #context block(breakable: height-of(closing(case)) > 0.7 * room.height, closing(case))
]

#let report(case) = {
  set document(title: case.title, date: datetime.today())
  set text(lang: language, size: 11pt, hyphenate: false, ligatures: false)
  set page(paper: "a4", margin: 2.2cm, footer: context text(size: 9pt)[
    Speaker comparison #if case.reference != "" [#typed(case.reference) ]of #case.date #h(1fr) Page #counter(page).display("1 / 1", both: true)
  ])
  // Smaller type where that keeps the summary on one page. A longer one is followed at once.
  context {
    let size = (11pt, 10pt, 9pt, 8pt).find(size => height-of(text(size: size, summary(case))) < room.height)
    text(size: if size == none { 10pt } else { size }, summary(case))
    if size != none { pagebreak() }
  }
  set text(size: 10pt)
  technical(case)
}
