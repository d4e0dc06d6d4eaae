# Written by scripts/sql-functions.ts from the catalog of clickhouse 26.11. Do not edit.
name: sql-catalog-clickhouse
functions:
  - name: abs accuratecast accuratecastordefault accuratecastornull acos acosh adddate adddays addhours addinterval
      addmicroseconds addmilliseconds addminutes addmonths addnanoseconds addquarters addresstoline
      addresstolinewithinlines addresstosymbol addseconds addtupleofintervals addweeks addyears aes_decrypt_mysql
      aes_encrypt_mysql age aggthrow alphatokens analysisofvariance and anova any any_respect_nulls any_value
      any_value_respect_nulls anyarray anydistinct anyheavy anyif anylast anylast_respect_nulls anylastarray
      anylastdistinct anylastif anylastmerge anylastmergeif anylastornull anylastrespectnulls anylaststate anymerge
      anymergeif anyornull anyrespectnulls anystate anyvaluerespectnulls appendtrailingcharifabsent approx_top_count
      approx_top_k approx_top_sum arbitrary areacartesian areaspherical argandmax argandmin argmax argmaxarray
      argmaxdistinct argmaxif argmaxmerge argmaxmergeif argmaxornull argmaxstate argmin argminarray argmindistinct
      argminif argminmerge argminmergeif argminornull argminstate array array_agg array_concat_agg array_position
      array_remove array_to_string array_union arrayall arrayauc arrayaucpr arrayautocorrelation arrayavg arraybottomk
      arraycombinations arraycompact arrayconcat arraycount arraycumsum arraycumsumnonnegative arraydifference
      arraydistinct arraydotproduct arrayelement arrayelementornull arrayenumerate arrayenumeratedense
      arrayenumeratedenseranked arrayenumerateuniq arrayenumerateuniqranked arrayexcept arrayexists arrayfill
      arrayfilter arrayfirst arrayfirstindex arrayfirstornull arrayflatten arrayflattenedlength arrayfold arrayintersect
      arrayjaccardindex arrayjoin arraylast arraylastindex arraylastornull arraylevenshteindistance
      arraylevenshteindistanceweighted arraymap arraymax arraymaxindex arraymin arrayminindex arraynormalizedgini
      arraypackbitgroupstofixedstring arraypackbitgroupstostring arraypackbitgroupstouint64 arraypackbitstofixedstring
      arraypackbitstostring arraypackbitstouint64 arraypartialpermutations arraypartialreversesort arraypartialshuffle
      arraypartialsort arraypermutations arraypopback arraypopfront arrayprauc arrayproduct arraypushback arraypushfront
      arrayrandomsample arrayreduce arrayreduceinranges arrayremove arrayremoveat arrayresize arrayreverse
      arrayreversefill arrayreversesort arrayreversesplit arrayrocauc arrayrotateleft arrayrotateright arrayshiftleft
      arrayshiftright arrayshingles arrayshuffle arraysimilarity arrayslice arraysort arraysplit arraystringconcat
      arraysum arraysymmetricdifference arraytopk arraytranspose arrayunion arrayuniq arraywithconstant arrayzip
      arrayzipunaligned ascii asin asinh assigncentroid assumenotnull atan atan2 atanh authenticateduser authuser avg
      avg2 avgarray avgdistinct avgif avgmerge avgmergeif avgornull avgstate avgweighted bar base32decode base32encode
      base58decode base58encode base64decode base64encode base64urldecode base64urlencode basename bin bit_and bit_or
      bit_xor bitand bitcount bithammingdistance bitmapand bitmapandcardinality bitmapandnot bitmapandnotcardinality
      bitmapbuild bitmapcardinality bitmapcontains bitmaphasall bitmaphasany bitmapmax bitmapmin bitmapor
      bitmaporcardinality bitmapsubsetinrange bitmapsubsetlimit bitmaptoarray bitmaptransform bitmapxor
      bitmapxorcardinality bitmasktoarray bitmasktolist bitnot bitor bitpositionstoarray bitrotateleft bitrotateright
      bitshiftleft bitshiftright bitslice bittest bittestall bittestany
    class: read
  - name: bitwise_and bitwise_and_agg bitwise_or bitwise_or_agg bitwise_xor bitwise_xor_agg bitxor blocknumber
      blockserializedsize blocksize bool_and bool_or boundingratio buildid bytehammingdistance bytesize byteslice
      byteswap cardinality casefoldutf8 casewithexpr casewithexpression casewithoutexpr casewithoutexpression cast
      categoricalinformationvalue cbrt ceil ceiling changeday changehour changeminute changemonth changesecond
      changeyear char char_length character_length chdb cityhash64 clamp coalesce coloroklabtosrgb coloroklchtosrgb
      colorsrgbtooklab colorsrgbtooklch comparesubstrings concat concat_ws concatassumeinjective concatwithseparator
      concatwithseparatorassumeinjective connection_id connectionid contingency conv convertcharset corr corrmatrix
      corrstable cos cosh cosinedistance cosinedistancetransposed cosinedistancetransposedquantized count countarray
      countdigits countdistinct countequal countif countmatches countmatchescaseinsensitive countmerge countmergeif
      countornull countstate countsubstrings countsubstringscaseinsensitive countsubstringscaseinsensitiveutf8 covar_pop
      covar_samp covarpop covarpopmatrix covarpopstable covarsamp covarsampmatrix covarsampstable cramersv
      cramersvbiascorrected crc32 crc32ieee crc64 cume_dist curdate current_database current_date current_query_id
      current_schema current_schemas current_setting current_timestamp current_timezone current_user currentdatabase
      currenthandler currentprofiles currentqueryid currentrequesturl currentroles currentschemas currentuser
      cutfragment cutipv6 cutquerystring cutquerystringandfragment cuttofirstsignificantsubdomain
      cuttofirstsignificantsubdomaincustom cuttofirstsignificantsubdomaincustomrfc
      cuttofirstsignificantsubdomaincustomwithwww cuttofirstsignificantsubdomaincustomwithwwwrfc
      cuttofirstsignificantsubdomainrfc cuttofirstsignificantsubdomainwithwww cuttofirstsignificantsubdomainwithwwwrfc
      cuturlparameter cutwww dameraulevenshteindistance database date date_bin date_diff date_format date_trunc datediff
      datename datetime64tosnowflakeid datetimetosnowflakeid datetimetouuidv7 datetrunc day day_of_month day_of_week
      day_of_year dayofmonth dayofweek dayofyear decodehtmlcomponent decodequotedprintable decodeurlcomponent
      decodeurlformcomponent decodexmlcomponent decrypt defaultprofiles defaultroles defaultvalueofargumenttype
      defaultvalueoftypename degrees deltasum deltasumtimestamp demangle dense_rank denserank dequantizeint8tobfloat16
      dictget dictgetall dictgetchildren dictgetdate dictgetdateordefault dictgetdatetime dictgetdatetimeordefault
      dictgetdescendants dictgetfloat32 dictgetfloat32ordefault dictgetfloat64 dictgetfloat64ordefault dictgethierarchy
      dictgetint16 dictgetint16ordefault dictgetint32 dictgetint32ordefault dictgetint64 dictgetint64ordefault
      dictgetint8 dictgetint8ordefault dictgetipv4 dictgetipv4ordefault dictgetipv6 dictgetipv6ordefault dictgetkeys
      dictgetordefault dictgetornull dictgetroot dictgetstring dictgetstringordefault dictgetuint16
      dictgetuint16ordefault dictgetuint32 dictgetuint32ordefault dictgetuint64 dictgetuint64ordefault dictgetuint8
      dictgetuint8ordefault dictgetuuid dictgetuuidordefault dicthas dictisin digits displayname distancecosine
      distancecosinetransposed distancel1 distancel2 distancel2squared distancel2transposed distancelinf distancelp
      distinctdynamictypes distinctjsonpaths distinctjsonpathsandtypes divide dividedecimal divideexact divideornull
      domain domainrfc domainwithoutwww domainwithoutwwwrfc dotproduct dotproducttransposed
      dotproducttransposedquantized dumpcolumnstructure dynamicelement dynamictype e editdistance editdistanceratio
      editdistanceratioutf8 editdistanceutf8 empty emptyarraydate emptyarraydatetime emptyarrayfloat32 emptyarrayfloat64
      emptyarrayint16 emptyarrayint32 emptyarrayint64 emptyarrayint8 emptyarraystring emptyarraytosingle
      emptyarrayuint16
    class: read
  - name: emptyarrayuint32 emptyarrayuint64 emptyarrayuint8 enabledprofiles enabledroles encodequotedprintable
      encodeurlcomponent encodeurlformcomponent encodexmlcomponent encrypt ends_with endswith endswithcaseinsensitive
      endswithcaseinsensitiveutf8 endswithutf8 entropy equals erf erfc errorcodetoname estimatecompressionratio
      evalmlmethod exp exp10 exp2 exponentialmovingaverage exponentialtimedecayedavg exponentialtimedecayedcount
      exponentialtimedecayedmax exponentialtimedecayedsum extract extractall extractallgroups extractallgroupshorizontal
      extractallgroupsvertical extractgroups extractkeyvaluepairs extractkeyvaluepairswithescaping extracttextfromhtml
      extracturlparameter extracturlparameternames extracturlparameters factorial farmfingerprint64 farmhash64
      filesystemavailable filesystemcapacity filesystemunreserved finalizeaggregation financialinternalrateofreturn
      financialinternalrateofreturnextended financialnetpresentvalue financialnetpresentvalueextended first_value
      first_value_respect_nulls firstline firstnondefault firstsignificantsubdomain firstsignificantsubdomaincustom
      firstsignificantsubdomaincustomrfc firstsignificantsubdomainrfc firstvaluerespectnulls flamegraph flatten
      flattentuple flipcoordinates floor format format_bytes format_datetime format_type formatdatetime
      formatdatetimeinjodasyntax formatquery formatqueryfromjson formatqueryornull formatquerysingleline
      formatquerysinglelineornull formatreadabledecimalsize formatreadablequantity formatreadablesize
      formatreadabletimedelta formatrow formatrownonewline fqdn fragment from_base32 from_base64 from_base64url
      from_days from_hex from_unixtime from_utc_timestamp fromdayssinceyearzero fromdayssinceyearzero32
      frommodifiedjulianday frommodifiedjuliandayornull fromunixtimestamp fromunixtimestamp64micro
      fromunixtimestamp64milli fromunixtimestamp64nano fromunixtimestamp64second fromunixtimestampinjodasyntax
      fromutctimestamp fullhostname fuzzbits fuzzquery gccmurmurhash gcd generaterandomstructure generateserialid
      generatesnowflakeid generateulid generateuuidv4 generateuuidv7 geodistance geohashdecode geohashencode
      geohashesinbox geometryintersectcartesian geometryintersectspherical geotoh3 geotomgrs geotoutm
      getclienthttpheader getmacro getmaxtablenamelengthfordatabase getmergetreesetting getoskernelversion getserverport
      getserversetting getsetting getsettingordefault getsizeofenumtype getsubcolumn gettypeserializationstreams gini
      globalin globalinignoreset globalnotin globalnotinignoreset globalnotnullin globalnotnullinignoreset globalnullin
      globalnullinignoreset globalvariable greatcircleangle greatcircledistance greater greaterorequals greatest
      group_concat grouparray grouparrayarray grouparraydistinct grouparrayif grouparrayinsertat grouparrayintersect
      grouparraylast grouparraymerge grouparraymergeif grouparraymovingavg grouparraymovingsum grouparrayornull
      grouparraysample grouparraysorted grouparraystate groupbitand groupbitmap groupbitmapand groupbitmapor
      groupbitmapxor groupbitor groupbitxor groupconcat groupformat groupnumericindexedvector groupuniqarray
      groupuniqarrayarray groupuniqarraydistinct groupuniqarrayif groupuniqarraymerge groupuniqarraymergeif
      groupuniqarrayornull groupuniqarraystate h3cellaream2 h3cellarearads2 h3distance h3edgeangle h3edgelengthkm
      h3edgelengthm h3exactedgelengthkm h3exactedgelengthm h3exactedgelengthrads h3getbasecell
      h3getdestinationindexfromunidirectionaledge h3getfaces h3getindexesfromunidirectionaledge
      h3getoriginindexfromunidirectionaledge h3getpentagonindexes h3getres0indexes h3getresolution
      h3getunidirectionaledge h3getunidirectionaledgeboundary h3getunidirectionaledgesfromhexagon h3hexareakm2
      h3hexaream2 h3hexring h3indexesareneighbors h3ispentagon h3isresclassiii h3isvalid h3kring h3line h3numhexagons
      h3pointdistkm h3pointdistm h3pointdistrads h3polygontocells h3polygontocellswithcontainment h3tocenterchild
      h3tochildren h3togeo h3togeoboundary h3toparent h3tostring h3unidirectionaledgeisvalid halfmd5 has hasall
      hasalltoken hasalltokens hasany hasanytoken hasanytokens hascolumnintable hasphrase hassubsequence
      hassubsequencecaseinsensitive hassubsequencecaseinsensitiveutf8 hassubsequenceutf8 hassubstr hasthreadfuzzer
      hastoken hastokencaseinsensitive hastokencaseinsensitiveornull hastokenornull hex hierarchicalkmeans highlight
    class: read
  - name: highlightquery hilbertdecode hilbertencode histogram hivehash hmac hop hopend hopstart hostname hour hypot
      icebergbucket icebergday iceberghash iceberghour icebergmonth icebergtruncate icebergyear identity if ifnotfinite
      ifnull ignore ilike in indexhint indexof indexofassumesorted inet6_aton inet6_ntoa inet_aton inet_ntoa inignoreset
      initcap initcaputf8 initial_query_id initial_query_start_time initializeaggregation initialqueryid
      initialquerystarttime instr intdiv intdivornull intdivorzero intervallengthsum intexp10 intexp2 inthash32
      inthash64 ipcryptdecrypt ipcryptencrypt ipcryptprefixdecrypt ipcryptprefixencrypt ipv4cidrtorange ipv4numtostring
      ipv4numtostringclassc ipv4stringtonum ipv4stringtonumordefault ipv4stringtonumornull ipv4toipv6 ipv6cidrtorange
      ipv6numtostring ipv6stringtonum ipv6stringtonumordefault ipv6stringtonumornull is_finite is_infinite is_nan
      isascii isconstant isdecimaloverflow isdistinctfrom isdynamicelementinshareddata isfinite isinfinite
      isipaddressinrange isipv4string isipv6string ismergetreepartcoveredby isnan isnotdistinctfrom isnotnull isnull
      isnullable isprime isprobableprime isvalidascii isvalidjson isvalidutf8 iszeroornull jarosimilarity
      jarowinklersimilarity javahash javahashutf16le joinget joingetornull json_array_length json_exists json_query
      json_remove json_value jsonallpaths jsonallpathswithtypes jsonallvalues jsonarraylength jsondynamicpaths
      jsondynamicpathswithtypes jsonextract jsonextractarrayraw jsonextractarrayrawcaseinsensitive jsonextractbool
      jsonextractboolcaseinsensitive jsonextractcaseinsensitive jsonextractfloat jsonextractfloatcaseinsensitive
      jsonextractint jsonextractintcaseinsensitive jsonextractkeys jsonextractkeysandvalues
      jsonextractkeysandvaluescaseinsensitive jsonextractkeysandvaluesraw jsonextractkeysandvaluesrawcaseinsensitive
      jsonextractkeyscaseinsensitive jsonextractraw jsonextractrawcaseinsensitive jsonextractstring
      jsonextractstringcaseinsensitive jsonextractuint jsonextractuintcaseinsensitive jsonhas jsonkey jsonlength
      jsonmergepatch jsonremove jsonshareddatapaths jsonshareddatapathswithtypes jsontype jumpconsistenthash
      kafkamurmurhash keccak256 kolmogorovsmirnovtest kostikconsistenthash kqlbin kqlbinat kqldatetimebinat kqldivide
      kqlmultiply kqlparametercast kqlrangecount kqltotimespan kurtpop kurtsamp l1distance l1norm l1normalize l2distance
      l2distancetransposed l2distancetransposedquantized l2norm l2normalize l2squareddistance l2squarednorm lag
      laginframe largesttrianglethreebuckets last_day last_day_of_month last_value last_value_respect_nulls
      lastvaluerespectnulls lcase lcm lead leadinframe least left leftpad leftpadutf8 leftutf8 length lengthcartesian
      lengthspherical lengthspheroid lengthutf8 less lessorequals levenshtein_distance levenshteindistance
      levenshteindistanceutf8 levenshteinratio levenshteinratioutf8 lgamma like linfdistance linfnorm linfnormalize ln
      localtime localtimestamp locate log log10 log1p log2 logtrace lowcardinalityindices lowcardinalitykeys lower
      lowerutf8 lpad lpdistance lpnorm lpnormalize ltrim lttb macnumtostring macstringtonum macstringtooui makedate
      makedate32 makedatetime makedatetime64 mannwhitneyutest map map_from_arrays map_keys map_values mapadd mapall
      mapapply mapconcat mapcontains mapcontainskey mapcontainskeylike mapcontainskeyvalue mapcontainsvalue
      mapcontainsvaluelike mapentries mapexists mapextractkeylike mapextractvaluelike mapfilter mapfromarrays
      mapfromstring mapkeys mappartialreversesort mappartialsort mappopulateseries mapremove
    class: read
  - name: mapreversesort mapsort mapsubtract mapupdate mapvalues match matchcaseinsensitive matchphrase materialize max max2
      max_by maxarray maxdistinct maxif maxintersections maxintersectionsposition maxmappedarrays maxmerge maxmergeif
      maxornull maxstate md4 md5 meanztest median medianarray medianbfloat16 medianbfloat16weighted mediandd
      mediandeterministic mediandistinct medianexact medianexacthigh medianexactlow medianexactweighted
      medianexactweightedinterpolated mediangk medianif medianinterpolatedweighted medianmerge medianmergeif
      medianornull medianstate mediantdigest mediantdigestweighted mediantiming mediantimingweighted mergedjsonpatch
      mergetreepartinfo metrohash64 mgrstogeo microsecond mid midpoint millisecond min min2 min_by minarray mindistinct
      minif minmappedarrays minmerge minmergeif minornull minsamplesizecontinous minsamplesizecontinuous
      minsamplesizeconversion minstate minus minute mismatches mod modornull modulo modulolegacy moduloornull
      moduloorzero month monthname mortondecode mortonencode multifuzzymatchallindices multifuzzymatchany
      multifuzzymatchanyindex multiif multimatchallindices multimatchany multimatchanyindex multiply multiplydecimal
      multisearchallpositions multisearchallpositionscaseinsensitive multisearchallpositionscaseinsensitiveutf8
      multisearchallpositionsutf8 multisearchany multisearchanycaseinsensitive multisearchanycaseinsensitiveutf8
      multisearchanyutf8 multisearchfirstindex multisearchfirstindexcaseinsensitive
      multisearchfirstindexcaseinsensitiveutf8 multisearchfirstindexutf8 multisearchfirstposition
      multisearchfirstpositioncaseinsensitive multisearchfirstpositioncaseinsensitiveutf8 multisearchfirstpositionutf8
      murmurhash2_32 murmurhash2_64 murmurhash3_128 murmurhash3_32 murmurhash3_64 mvtboundingbox mvtboundingboxmercator
      mvtencode mvtencodegeom naivebayesclassifier naivebayesclassifierwithallprobs naivebayesclassifierwithprob
      naivebayesngrams nanosecond natural_sort_key naturalsortkey negate neighbor nested netloc ngramdistance
      ngramdistancecaseinsensitive ngramdistancecaseinsensitiveutf8 ngramdistanceutf8 ngramminhash ngramminhasharg
      ngramminhashargcaseinsensitive ngramminhashargcaseinsensitiveutf8 ngramminhashargutf8 ngramminhashcaseinsensitive
      ngramminhashcaseinsensitiveutf8 ngramminhashutf8 ngrams ngramsearch ngramsearchcaseinsensitive
      ngramsearchcaseinsensitiveutf8 ngramsearchutf8 ngramsimhash ngramsimhashcaseinsensitive
      ngramsimhashcaseinsensitiveutf8 ngramsimhashutf8 nonnegativederivative normalizedqueryhash
      normalizedqueryhashkeepnames normalizedqueryhashunordered normalizel1 normalizel2 normalizelinf normalizelp
      normalizequery normalizequerykeepnames normalizeutf8nfc normalizeutf8nfd normalizeutf8nfkc
      normalizeutf8nfkccasefold normalizeutf8nfkd norml1 norml2 norml2squared normlinf normlp not notempty notequals
      nothas nothing nothingnull nothinguint64 notilike notin notinignoreset notlike notmatch notmatchcaseinsensitive
      notnullin notnullinignoreset notsimilarto now now64 nowinblock nowinblock64 nth_value ntile nullif nullin
      nullinignoreset numericindexedvectorallvaluesum numericindexedvectorbuild numericindexedvectorcardinality
      numericindexedvectorgetvalue numericindexedvectorpointwiseadd numericindexedvectorpointwisedivide
      numericindexedvectorpointwiseequal numericindexedvectorpointwisegreater numericindexedvectorpointwisegreaterequal
      numericindexedvectorpointwiseless numericindexedvectorpointwiselessequal numericindexedvectorpointwisemultiply
      numericindexedvectorpointwisenotequal numericindexedvectorpointwisesubtract numericindexedvectorshortdebugstring
      numericindexedvectortomap obfuscatequery obfuscatequerywithseed octet_length or overlay overlayutf8 parsedatetime
      parsedatetime32besteffort parsedatetime32besteffortornull parsedatetime32besteffortorzero parsedatetime64
      parsedatetime64besteffort parsedatetime64besteffortornull parsedatetime64besteffortorzero
      parsedatetime64besteffortus parsedatetime64besteffortusornull parsedatetime64besteffortusorzero
      parsedatetime64injodasyntax parsedatetime64injodasyntaxornull parsedatetime64injodasyntaxorzero
      parsedatetime64ornull parsedatetime64orzero parsedatetimebesteffort parsedatetimebesteffortornull
      parsedatetimebesteffortorzero parsedatetimebesteffortus parsedatetimebesteffortusornull
      parsedatetimebesteffortusorzero parsedatetimeinjodasyntax parsedatetimeinjodasyntaxornull
      parsedatetimeinjodasyntaxorzero parsedatetimeornull parsedatetimeorzero parseiso8601duration parsequerytojson
      parsereadablesize parsereadablesizeornull parsereadablesizeorzero parsetimedelta partitionid
    class: read
  - name: path pathfull percent_rank percentrank perimetercartesian perimeterspherical pg_get_userbyid pg_table_is_visible
      pggetuserbyid pgtableisvisible pi plus pmod pmodornull pointinellipses pointinpolygon polygonareacartesian
      polygonareaspherical polygonconvexhullcartesian polygonperimetercartesian polygonperimeterspherical
      polygonsdistancecartesian polygonsdistancespherical polygonsequalscartesian polygonsintersectcartesian
      polygonsintersectioncartesian polygonsintersectionspherical polygonsintersectspherical
      polygonssymdifferencecartesian polygonssymdifferencespherical polygonsunioncartesian polygonsunionspherical
      polygonswithincartesian polygonswithinspherical port portrfc position positioncaseinsensitive
      positioncaseinsensitiveutf8 positionutf8 positive_modulo positive_modulo_or_null positivemodulo
      positivemoduloornull pow power prettyprintjson printf proportionsztest protocol quantile quantilearray
      quantilebfloat16 quantilebfloat16weighted quantiledd quantiledeterministic quantiledistinct quantileexact
      quantileexactexclusive quantileexacthigh quantileexactinclusive quantileexactlow quantileexactweighted
      quantileexactweightedinterpolated quantilegk quantileif quantileinterpolatedweighted quantilemerge quantilemergeif
      quantileornull quantileprometheushistogram quantiles quantilesarray quantilesbfloat16 quantilesbfloat16weighted
      quantilesdd quantilesdeterministic quantilesdistinct quantilesexact quantilesexactexclusive quantilesexacthigh
      quantilesexactinclusive quantilesexactlow quantilesexactweighted quantilesexactweightedinterpolated quantilesgk
      quantilesif quantilesinterpolatedweighted quantilesmerge quantilesmergeif quantilesornull
      quantilesprometheushistogram quantilesstate quantilestate quantilestdigest quantilestdigestweighted
      quantilestiming quantilestimingweighted quantiletdigest quantiletdigestweighted quantiletiming
      quantiletimingweighted quantizebfloat16toint8 quarter query_id queryid querystring querystringandfragment radians
      rand rand32 rand64 randbernoulli randbinomial randcanonical randchisquared randconstant randexponential
      randfisherf randlognormal randnegativebinomial randnormal randomfixedstring randomhadamardtransform
      randomprintableascii randomstring randomstringutf8 randpoisson randstudentt randuniform range rank rankcorr
      readwkb readwkblinestring readwkbmultilinestring readwkbmultipoint readwkbmultipolygon readwkbpoint readwkbpolygon
      readwkt readwktlinestring readwktmultilinestring readwktmultipoint readwktmultipolygon readwktpoint readwktpolygon
      readwktring regexp_extract regexp_instr regexp_like regexp_matches regexp_replace regexp_substr regexpextract
      regexpinstr regexpposition regexpquotemeta regionhierarchy regionin regiontoarea regiontocity regiontocontinent
      regiontocountry regiontodistrict regiontoname regiontopopulation regiontotopcontinent regr_avgx regr_avgy
      regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy regravgx regravgy regrcount regrintercept
      regrr2 regrslope regrsxx regrsxy regrsyy reinterpret reinterpretasbfloat16 reinterpretasdate reinterpretasdatetime
      reinterpretasfixedstring reinterpretasfloat32 reinterpretasfloat64 reinterpretasint128 reinterpretasint16
      reinterpretasint256 reinterpretasint32 reinterpretasint64 reinterpretasint8 reinterpretasstring
      reinterpretasuint128 reinterpretasuint16 reinterpretasuint256 reinterpretasuint32 reinterpretasuint64
      reinterpretasuint8 reinterpretasuuid removeaccentsutf8 removediacriticsutf8 repeat replace replaceall replaceone
      replaceregexpall replaceregexpone replicate retention reverse reversebyseparator reverseutf8 revision right
      rightpad rightpadutf8 rightutf8 ripemd160 round roundage roundbankers rounddown roundduration roundtoexp2
      row_number rownumberinallblocks rownumberinblock rpad rtrim runningaccumulate runningconcurrency runningdifference
      runningdifferencestartingwithfirstvalue scalarproduct scalarproducttransposed schema second sequencecount
      sequencematch sequencematchevents sequencenextnode seriesdecomposestl
    class: read
  - name: seriesoutliersdetecttukey servertimezone serveruuid session_user sha1 sha224 sha256 sha384 sha512 sha512_256
      shardcount shardnum showcertificate sigmoid sign similarto simplejsonextractbool simplejsonextractfloat
      simplejsonextractint simplejsonextractraw simplejsonextractstring simplejsonextractuint simplejsonhas
      simplelinearregression sin singlevalueornull sinh siphash128 siphash128keyed siphash128reference
      siphash128referencekeyed siphash64 siphash64keyed skewpop skewsamp sleep sleepeachrow slice snowflakeidtodatetime
      snowflakeidtodatetime64 soundex space sparkbar sparsegrams sparsegramshashes sparsegramshashesutf8 sparsegramsutf8
      splitbyalpha splitbychar splitbynonalpha splitbyregexp splitbystring splitbywhitespace sqid sqiddecode sqidencode
      sqr sqrt st_asmvt st_asmvtgeom st_length st_linefromwkb st_mlinefromwkb st_mpointfromwkb st_mpolyfromwkb
      st_pointfromwkb st_polyfromwkb starts_with startswith startswithcaseinsensitive startswithcaseinsensitiveutf8
      startswithutf8 std stddev stddev_pop stddev_samp stddevpop stddevpopstable stddevsamp stddevsampstable
      stochasticlinearregression stochasticlogisticregression str_to_date str_to_map string_agg stringbytesentropy
      stringbytesuniq stringjaccardindex stringjaccardindexutf8 stringsimilarityratio stringsimilarityratioutf8
      stringtoh3 structuretocapnprotoschema structuretoprotobufschema studentttest studentttestonesample subbitmap
      subdate substr substring substring_index substringindex substringindexutf8 substringutf8 subtractdays
      subtracthours subtractinterval subtractmicroseconds subtractmilliseconds subtractminutes subtractmonths
      subtractnanoseconds subtractquarters subtractseconds subtracttupleofintervals subtractweeks subtractyears sum
      sumarray sumcount sumdistinct sumif sumkahan summapfiltered summapfilteredwithoverflow summappedarrays
      summapwithoverflow summerge summergeif sumornull sumstate sumwithoverflow svg tan tanh tcpport tgamma theilsu
      throwif tid time_bucket timediff timeseriesavgtogrid timeseriesbottomkmasks timeserieschangestogrid
      timeseriescopytag timeseriescopytags timeseriescounttogrid timeseriesdeltatogrid timeseriesderivtogrid
      timeseriesextracttag timeseriesfirsttogrid timeseriesfromgrid timeseriesgrouparray timeseriesgrouptosamplingkey
      timeseriesgrouptotags timeseriesidtogroup timeseriesidtotags timeseriesidtotagsgroup timeseriesincreasetogrid
      timeseriesinstantdeltatogrid timeseriesinstantratetogrid timeseriesjointags timeserieslasttogrid
      timeserieslasttwosamples timeserieslimitkmasks timeserieslinearregressiontogrid timeseriesmadtogrid
      timeseriesmaxtogrid timeseriesmetrictypetosuffixes timeseriesmintogrid timeseriespredictlineartogrid
      timeseriespresenttogrid timeseriesprometheusvaluetostring timeseriesquantiletogrid timeseriesrange
      timeseriesratetogrid timeseriesremovealltagsexcept timeseriesremovetag timeseriesremovetags timeseriesreplacetag
      timeseriesresampletogridwithstaleness timeseriesresetstogrid timeseriesslicesortedarray timeseriesstddevtogrid
      timeseriesstdvartogrid timeseriesstoretags timeseriessumtogrid timeseriestagsgrouptotags timeseriestagstogroup
      timeseriestagstomap timeseriesthrowduplicateseriesif timeseriestimestampoffirsttogrid
      timeseriestimestampoflasttogrid timeseriestimestampofmaxtogrid timeseriestimestampofmintogrid timeseriestopkmasks
      timeslot timeslots timestamp timestamp_diff timestampdiff timezone timezoneof timezoneoffset to_base32 to_base64
      to_base64url to_days to_hex to_unixtime to_utc_timestamp tobfloat16 tobfloat16ornull tobfloat16orzero tobool
      tocolumntypename todate todate32 todate32ordefault todate32ornull todate32orzero todateordefault todateornull
      todateorzero todatetime todatetime32 todatetime64 todatetime64ordefault todatetime64ornull todatetime64orzero
      todatetimeordefault todatetimeornull todatetimeorzero today todayofmonth todayofweek todayofyear todaysinmonth
      todayssinceyearzero todecimal128 todecimal128ordefault todecimal128ornull todecimal128orzero todecimal256
      todecimal256ordefault todecimal256ornull todecimal256orzero todecimal32 todecimal32ordefault
    class: read
  - name: todecimal32ornull todecimal32orzero todecimal64 todecimal64ordefault todecimal64ornull todecimal64orzero
      todecimalstring tofixedstring tofloat32 tofloat32ordefault tofloat32ornull tofloat32orzero tofloat64
      tofloat64ordefault tofloat64ornull tofloat64orzero tohour toint128 toint128ordefault toint128ornull toint128orzero
      toint16 toint16ordefault toint16ornull toint16orzero toint256 toint256ordefault toint256ornull toint256orzero
      toint32 toint32ordefault toint32ornull toint32orzero toint64 toint64ordefault toint64ornull toint64orzero toint8
      toint8ordefault toint8ornull toint8orzero tointerval tointervalday tointervalhour tointervalmicrosecond
      tointervalmillisecond tointervalminute tointervalmonth tointervalnanosecond tointervalquarter tointervalsecond
      tointervalweek tointervalyear toipv4 toipv4ordefault toipv4ornull toipv4orzero toipv6 toipv6ordefault toipv6ornull
      toipv6orzero toisoweek toisoyear tojsonstring tokenizequery tokens tokensforlikepattern tolastdayofmonth
      tolastdayofweek tolowcardinality tomicrosecond tomillisecond tominute tomodifiedjulianday
      tomodifiedjuliandayornull tomonday tomonth tomonthnumsinceepoch tonanosecond tonullable topk topkarray
      topkdistinct topkif topkmerge topkmergeif topkornull topkstate topkweighted topleveldomain topleveldomainrfc
      toquarter torelativedaynum torelativehournum torelativeminutenum torelativemonthnum torelativequarternum
      torelativesecondnum torelativeweeknum torelativeyearnum tosecond tostartofday tostartoffifteenminutes
      tostartoffiveminute tostartoffiveminutes tostartofhour tostartofinterval tostartofisoyear tostartofmicrosecond
      tostartofmillisecond tostartofminute tostartofmonth tostartofnanosecond tostartofquarter tostartofsecond
      tostartoftenminutes tostartofweek tostartofyear tostring tostringcuttozero totime totime64 totime64ornull
      totime64orzero totimeornull totimeorzero totimewithfixeddate totimezone totypename touint128 touint128ordefault
      touint128ornull touint128orzero touint16 touint16ordefault touint16ornull touint16orzero touint256
      touint256ordefault touint256ornull touint256orzero touint32 touint32ordefault touint32ornull touint32orzero
      touint64 touint64ordefault touint64ornull touint64orzero touint8 touint8ordefault touint8ornull touint8orzero
      tounixtimestamp tounixtimestamp64micro tounixtimestamp64milli tounixtimestamp64nano tounixtimestamp64second
      toutctimestamp touuid touuidordefault touuidornull touuidorzero tovalidutf8 toweek toyear toyearnumsinceepoch
      toyearweek toyyyymm toyyyymmdd toyyyymmddhhmmss transactionid transactionlatestsnapshot transactionoldestsnapshot
      transform translate translateutf8 trim trimboth trimleft trimright trunc truncate trybase32decode trybase58decode
      trybase64decode trybase64urldecode trydecrypt tumble tumbleend tumblestart tuple tupleconcat tupledivide
      tupledividebynumber tupleelement tuplehammingdistance tupleintdiv tupleintdivbynumber tupleintdivorzero
      tupleintdivorzerobynumber tupleminus tuplemodulo tuplemodulobynumber tuplemultiply tuplemultiplybynumber
      tuplenames tuplenegate tupleplus tuplepositivemodulobynumber tupletonamevaluepairs ucase ulidstringtodatetime
      unbin unhex uniq uniqarray uniqcombined uniqcombined64 uniqdistinct uniqexact uniqexactarray uniqexactdistinct
      uniqexactif uniqexactmerge uniqexactmergeif uniqexactornull uniqexactstate uniqhll12 uniqif uniqmerge uniqmergeif
      uniqornull uniqstate uniqupto unnest upper upperutf8 uptime url_decode url_encode url_extract_host
      url_extract_protocol urlhash urlhierarchy urlpathhierarchy user utc_timestamp utctimestamp utmtogeo
    class: read
  - name: uuid uuidnumtostring uuidstringtonum uuidtonum uuidv7todatetime validatenestedarraysizes var_pop var_samp
      variantelement varianttype varpop varpopstable varsamp varsampstable vectordifference vectorsum version
      visiblewidth visitparamextractbool visitparamextractfloat visitparamextractint visitparamextractraw
      visitparamextractstring visitparamextractuint visitparamhas week week_of_year welchttest width_bucket widthbucket
      windowfunnel wkb wkt wordshingleminhash wordshingleminhasharg wordshingleminhashargcaseinsensitive
      wordshingleminhashargcaseinsensitiveutf8 wordshingleminhashargutf8 wordshingleminhashcaseinsensitive
      wordshingleminhashcaseinsensitiveutf8 wordshingleminhashutf8 wordshinglesimhash wordshinglesimhashcaseinsensitive
      wordshinglesimhashcaseinsensitiveutf8 wordshinglesimhashutf8 wyhash64 xor xxh3 xxh3_128 xxhash32 xxhash64
      xxhash64spark yandexconsistenthash year year_of_week yearweek yesterday yyyymmddhhmmsstodatetime
      yyyymmddhhmmsstodatetime64 yyyymmddtodate yyyymmddtodate32 zip zookeepersessionuptime
    class: read
cases:
  - sql: select toStartOfHour(at), uniqExactIf(id, ok), quantile(0.9)(ms) from events group by 1
    tier: 1
