import { stemWord } from '../../stem.ts'

// Each entry is one concept: its English words, then its Chinese ones. The first of each translates the rest.
const parseSynonymTable = (table: string): string[][] =>
  table
    .split(/[;\n]/)
    .map((entry) => entry.trim().split(' '))
    .filter((words) => words[0])

/** Action words. They are never part of a keyword. */
const ACTION_SYNONYMS = parseSynonymTable(`
search find look lookup query 搜索 搜 查找 找 检索 查询 查
view show see get check list display browse open read fetch 查看 看 查询 查 获取 展示 显示 浏览 打开 列表 列出 逛 阅读
recommend recommendation suggest suggestion popular featured hot trending best good 推荐 热门 精选 招牌 建议 好喝 好吃 好玩
select choose pick 选择 选 挑
detail info information 详情 详细 信息 介绍 资料
status progress track where 状态 进度 到哪 进展 轮到 等多久
history past previous record recent log 历史 记录 之前 以前 过去 明细
create add new make start organize host log record remind publish post 创建 新增 添加 新建 加 增加 记录 记 发起 办 组织 提醒 发布 发 加入
save set remember store 保存 设置 存 填写 记住
update edit change modify replace rename convert switch 修改 编辑 改 更新 换 替换 转换 切换
toggle mark complete finish done tick 完成 标记 做完 勾选 搞定 切换
delete remove clear erase 删除 删 删掉 移除 去掉 清空
cancel refund 取消 撤销 退款 退订 退掉
pay payment checkout settle 支付 付款 付 缴 交 缴费 结账 买单 结算
buy order purchase place 购买 下单 买 订购 来一份 来两 来三 来份 来一杯 来杯 点一 点杯 点份 点个
book reserve appointment reservation register signup join apply enroll 预约 预订 预定 订 约 挂号 挂 报名 申请 参加
confirm submit 确认 提交 确定 下单
call hail 呼叫 叫 打车
take 取号 取 领取 拿个 排个
send share invite 发送 分享 邀请 发给 叫上
generate write draw paint compose translate summarize 生成 写 画 创作 绘制 翻译 总结
estimate price cost fare much quote 预估 多少钱 价格 费用 估算 估价 多久
plan itinerary schedule 规划 计划 安排 攻略
compare match 比较 对比 匹配`)

const ENTITY_SYNONYMS = parseSynonymTable(`
weather forecast temperature rain snow sunny umbrella 天气 预报 气温 温度 下雨 下雪 带伞 冷不冷 热不热 几度 多少度
air aqi pollution 空气 雾霾; drink beverage thirsty 饮品 饮料 喝 渴; water 喝水 饮水 水; menu dish 菜单 菜品
restaurant food eat hungry takeout takeaway meal lunch dinner 餐厅 外卖 饭店 餐馆 吃 饿 点餐 美食 饭
store shop branch 门店 店 商店 店铺; nearby nearest near closest 附近 最近 周边; queue line wait 排队 等位 排号
product goods item shopping 商品 产品 购物 货品; stock inventory 库存 有货 现货; cart basket 购物车; order 订单 单子
delivery deliver shipping parcel package courier 配送 快递 物流 送到 包裹 骑手; address 地址 收货
coupon discount voucher deal 优惠券 优惠 折扣 券; points 积分; member membership 会员; balance wallet 余额 钱包
bill invoice owe unpaid utility 账单 欠费 待缴 发票; taxi cab ride car driver 打车 出租车 叫车 车 司机; trip journey 行程
travel tour vacation holiday 旅行 旅游 度假 出游; destination 目的地 景点; tip advice 贴士 建议 注意; hotel 酒店 住宿
flight plane 航班 机票 飞机; train 火车 高铁; bus shuttle 公交 校车 班车; ticket 票 门票; route direction 路线 导航
hospital clinic doctor 医院 医生 看病 诊所; department 科室; slot available availability free 时段 号源 空闲 可用
todo task 待办 任务; note memo 笔记 备注; party gathering 聚会 派对 ; friend buddy teammate 朋友 好友 队友 搭子
event activity 活动 赛事; venue 场地; contest competition 比赛 竞赛; festival 音乐节 电音节; lineup artist 阵容 艺人
image picture photo illustration draw paint 图片 图 照片 插画 画; text copy essay poem write translate 文本 文案 写作 写 翻译
article post blog tutorial 文章 帖子 博客 教程; news 新闻 资讯; comment review 评论 评价; video 视频; music song 音乐 歌; movie film 电影
course class lesson timetable 课程 课表 课; exam test 考试; grade score 成绩 分数; classroom room 教室 房间 自习; library 图书馆
campus school 校园 学校; job 职位 工作; profile account 个人 账号 档案; favorite bookmark 收藏; message notification notice announcement 消息 通知 公告
category 分类 类别; city 城市; calendar 日历; project 项目; team 团队 组队; background 背景; style 风格; question ask 问题 提问 问答
secondhand 二手 闲置; help support 客服; rank ranking 排行 榜单; latest newest new 最新 新品 上新; expense spend 支出 花了; exercise workout 运动 健身`)

/** Words that are an argument's value more often than an interface's subject, so they translate exactly. */
const VALUE_SYNONYMS = parseSynonymTable(`
coffee 咖啡; tea 茶; latte 拿铁; americano 美式; mocha 摩卡; cappuccino 卡布奇诺; espresso 浓缩; matcha 抹茶; juice 果汁
milk 奶; oat 燕麦; coconut 椰; burger hamburger 汉堡; pizza 披萨; noodle 面; sushi 寿司; hotpot 火锅; cake 蛋糕; chicken 鸡
hot warm 热 暖; ice iced cold 冰 冷; large big 大杯; medium 中杯; small 小杯; electricity electric 电费; gas 燃气
graduate 研究生; undergraduate 本科; online 线上; offline 线下
airport 机场; station 车站; birthday 生日; toy 玩具; phone 手机; computer laptop 电脑; shoe 鞋; clothes 衣服`)

export const CITIES = parseSynonymTable(`
Beijing 北京; Shanghai 上海; Guangzhou 广州; Shenzhen 深圳; Hangzhou 杭州; Chengdu 成都; Chongqing 重庆; Wuhan 武汉
Nanjing 南京; Tianjin 天津; Xian 西安; Suzhou 苏州; Changsha 长沙; Xiamen 厦门; Qingdao 青岛; Sanya 三亚; Kunming 昆明
Harbin 哈尔滨; Dalian 大连; Shenyang 沈阳; Zhengzhou 郑州; Jinan 济南; Hefei 合肥; Fuzhou 福州; Guilin 桂林; Lijiang 丽江
Lhasa 拉萨; Urumqi 乌鲁木齐; Taipei 台北; Macau 澳门; Tokyo 东京; Seoul 首尔; Singapore 新加坡; Bangkok 曼谷
London 伦敦; Paris 巴黎; Berlin 柏林; Sydney 悉尼; Moscow 莫斯科`)

/** Words that carry no information about the request. */
export const STOP_WORDS = new Set(
  `帮我 帮忙 给我 替我 麻烦 请问 一下 一个 一些 一点 一条 一份 一杯 我想 我要 想要 我的 我们 需要 可以 能不能 有没有 有什么 有哪些 是不是
  什么 哪些 哪个 哪里 哪儿 怎么样 怎么 怎样 如何 多少 这个 那个 这里 那里 这些 现在 目前 当前 东西 谢谢 你好 您好 看看 查查 找找 相关 关于
  有关 方面 所有 全部 还有 已经 用户 调用 接口 返回 卡片 前置 条件 业务 对象 指定 点儿 情况 知道 告诉 适合 一家 几个 今天 明天 后天 这家 那家
  我 你 他 她 它 的 了 吗 呢 吧 啊 呀 嘛 哦 请 想 要 把 给 帮 个 些 点 下 是 有 在 和 与 或 就 都 也 还 这 那 啥 哪 能 会 来 去 到 从 再 好 杯 份 款 一 掉 为 成 上 玩 讲 按 地方 了解 学习 想学 就要 直接 随便
  a an the i me my we us our you your it its this that these those there here is are am was be been do does did can could would
  will shall should may please want wanna like need to of for in on at by with from about and or some any something anything
  what whats which who how when have has had let lets give tell just now one ones all s m d ll re t up out me hi hello hey thanks
  thank user users return returns use used today tomorrow current currently go going if as so then also too else many right`.split(
    /\s+/,
  ),
)

/** Verbs that mark an interface's name as read-only. */
export const READ_VERBS = new Set(
  'get search list query find fetch check view show select recommend estimate plan load read browse preview lookup compare match open'.split(
    ' ',
  ),
)

/** Verbs of interfaces that change something, each with the actions by which a user asks for it. */
const ORDER_ACTIONS = ['buy', 'book', 'confirm']
export const WRITE_VERBS = new Map(
  Object.entries({
    'pay checkout': ['pay'],
    'delete remove clear': ['delete', 'cancel'],
    'cancel refund': ['cancel', 'delete'],
    'place order buy purchase book reserve register join apply confirm submit': ORDER_ACTIONS,
    call: ['call', ...ORDER_ACTIONS],
    take: ['take', ...ORDER_ACTIONS],
    'create add publish post record log': ['create', 'save', 'generate', ...ORDER_ACTIONS],
    'save set update edit change': ['save', 'update', 'create'],
    'toggle mark complete': ['toggle', 'update'],
    'send invite share': ['send'],
  }).flatMap(([verbs, actions]) => verbs.split(' ').map((verb) => [verb, actions] as const)),
)

/** Matches the name of a write interface that spends money or deletes data. */
export const HIGH_RISK_VERB_PATTERN =
  /\b(pay|payment|checkout|delete|remove|clear|cancel|refund|place|order|buy|purchase|book|reserve|confirm|submit|call)\b/

export const isChinese = (text: string): boolean => /[一-鿿]/.test(text)

/** `getURLList` and `get_url_list` both give `get url list`. */
export const splitIdentifier = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4')
    .replace(/[_-]+/g, ' ')
    .toLowerCase()

const normalizeWord = (word: string): string => (isChinese(word) ? word : stemWord(word.toLowerCase()))

const MAX_WORD_LENGTH = 4
const concepts = new Map<string, string[]>()
for (const words of [...ACTION_SYNONYMS, ...ENTITY_SYNONYMS, ...VALUE_SYNONYMS, ...CITIES]) {
  for (const key of new Set(words.map(normalizeWord)))
    concepts.set(key, [...(concepts.get(key) ?? []), `#${words[0]}`])
}
const values = new Map(
  [...VALUE_SYNONYMS, ...CITIES].flatMap((words) =>
    words.map((word) => [normalizeWord(word), words] as const),
  ),
)

export const ACTION_TERMS = new Set(ACTION_SYNONYMS.map((words) => `#${words[0]}`))

export const ENTITY_TERMS = new Set(ENTITY_SYNONYMS.map((words) => `#${words[0]}`))

export const getConcepts = (word: string): string[] => concepts.get(normalizeWord(word)) ?? []

/** The same value in the project's language, where the vocabulary has it. */
export function translateValue(word: string, chinese: boolean | undefined): string | undefined {
  return chinese === undefined || isChinese(word) === chinese
    ? word
    : values.get(normalizeWord(word))?.find((other) => isChinese(other) === chinese)
}

/**
 * Returns the English stems, Chinese bigrams and language-independent `#concepts` of `text`. Bigrams need no
 * dictionary, so they match project-specific words, and are far cheaper than segmentation.
 */
export function extractTerms(text: string): Set<string> {
  const terms = new Set<string>()
  for (const run of text.match(/[一-鿿]+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? []) {
    if (isChinese(run)) addChineseTerms(run, terms)
    else if (run.length > 1 && !STOP_WORDS.has(run.toLowerCase())) {
      const key = normalizeWord(run)
      terms.add(key)
      for (const concept of concepts.get(key) ?? []) terms.add(concept)
    }
  }
  return terms
}

function addChineseTerms(run: string, terms: Set<string>): void {
  let previous = ''
  for (let index = 0; index < run.length; ) {
    let word = run.slice(index, index + MAX_WORD_LENGTH)
    while (word.length > 1 && !concepts.has(word) && !STOP_WORDS.has(word)) word = word.slice(0, -1)
    index += word.length
    for (const concept of concepts.get(word) ?? []) terms.add(concept)
    const isStopWord = STOP_WORDS.has(word)
    for (const character of isStopWord && word.length > 1 ? '' : word) {
      if (previous && !(isStopWord && STOP_WORDS.has(previous))) terms.add(previous + character)
      previous = character
    }
    if (isStopWord && word.length > 1) previous = ''
  }
}

/** Finds `phrase` in `text`: as any substring in Chinese, as whole words in English. */
export const findPhrase = (text: string, phrase: string): string | undefined => {
  const lower = text.toLowerCase()
  const lowerPhrase = phrase.toLowerCase()
  for (
    let index = lower.indexOf(lowerPhrase);
    lowerPhrase && index >= 0;
    index = lower.indexOf(lowerPhrase, index + 1)
  ) {
    const end = index + lowerPhrase.length
    const isInsideWord = (edge: number) => edge > 0 && /^[a-z\d]{2}$/.test(lower.slice(edge - 1, edge + 1))
    if (!isInsideWord(index) && !isInsideWord(end)) return text.slice(index, end)
  }
  return undefined
}

export const findQuotations = (text: string): string[] =>
  [...text.matchAll(/[「『“"]([^「」『』“”"\n]{1,80})[」』”"]/g)].map((match) => match[1] ?? '')
